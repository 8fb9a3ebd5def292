package java.lang;

final class FloatCuts {
    static float parseFloat(String text) { return Decimal.parseFloat(Decimal.checked(text)); }
}
