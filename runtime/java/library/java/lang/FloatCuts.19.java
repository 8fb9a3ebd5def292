package java.lang;

/** Earlier releases at times print more digits than they need, so there their own code stays. */
final class FloatCuts {
    static float parseFloat(String text) { return Decimal.parseFloat(Decimal.checked(text)); }
    static String toString(float value) { return Decimal.toString(value, true); }
}
