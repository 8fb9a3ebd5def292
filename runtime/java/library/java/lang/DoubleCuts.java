package java.lang;

final class DoubleCuts {
    static double parseDouble(String text) { return Decimal.parseDouble(Decimal.checked(text)); }
}
