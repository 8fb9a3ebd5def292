package java.lang;

/** Earlier releases at times print more digits than they need, so there their own code stays. */
final class DoubleCuts {
    static double parseDouble(String text) { return Decimal.parseDouble(Decimal.checked(text)); }
    static String toString(double value) { return Decimal.toString(value, false); }
}
