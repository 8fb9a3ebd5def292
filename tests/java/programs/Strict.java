import java.util.Random;
import java.util.function.DoubleBinaryOperator;

/** Every bit of {@code StrictMath}, and of what rests on it. */
public class Strict {
    static final double[] EDGES = {0, -0.0, 1, -1, Math.PI, 1e22, 710, Double.MIN_VALUE, Double.MAX_VALUE, 1 / 0.0, Double.NaN};

    static void digest(String name, DoubleBinaryOperator function) {
        Random random = new Random(7);
        long digest = 0;
        for (double x : EDGES) for (double y : EDGES) digest = 31 * digest + Double.doubleToLongBits(function.applyAsDouble(x, y));
        for (int i = 0; i < 4000; i++) {
            double x = Math.scalb(2 * random.nextDouble() - 1, i % 8 == 0 ? random.nextInt(200) - 100 : i % 4);
            digest = 31 * digest + Double.doubleToLongBits(function.applyAsDouble(x, 20 * random.nextDouble() - 10));
        }
        System.out.println(name + " " + digest);
    }

    public static void main(String[] args) {
        digest("sin", (x, y) -> StrictMath.sin(x));
        digest("cos", (x, y) -> StrictMath.cos(x));
        digest("tan", (x, y) -> StrictMath.tan(x));
        digest("asin", (x, y) -> StrictMath.asin(x) + Math.asin(x));
        digest("acos", (x, y) -> StrictMath.acos(x) + Math.acos(x));
        digest("atan", (x, y) -> StrictMath.atan(x) + Math.atan(x));
        digest("atan2", (x, y) -> StrictMath.atan2(x, y) + Math.atan2(x, y));
        digest("sinh", (x, y) -> StrictMath.sinh(x));
        digest("cosh", (x, y) -> StrictMath.cosh(x) + Math.cosh(x));
        digest("tanh", (x, y) -> StrictMath.tanh(x));
        digest("exp", (x, y) -> StrictMath.exp(x));
        digest("expm1", (x, y) -> StrictMath.expm1(x) + Math.expm1(x));
        digest("log", (x, y) -> StrictMath.log(x));
        digest("log10", (x, y) -> StrictMath.log10(x));
        digest("log1p", (x, y) -> StrictMath.log1p(x) + Math.log1p(x));
        digest("sqrt", (x, y) -> StrictMath.sqrt(x));
        digest("cbrt", (x, y) -> StrictMath.cbrt(x));
        digest("pow", StrictMath::pow);
        digest("hypot", StrictMath::hypot);
        digest("remainder", StrictMath::IEEEremainder);
        Random random = new Random(42);
        digest("gaussian", (x, y) -> random.nextGaussian());
    }
}
