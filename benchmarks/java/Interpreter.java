/** Evaluates syntax trees through virtual and interface calls. */
public class Interpreter extends Workload {
    interface Expression {
        int evaluate(int[] variables);
    }

    record Constant(int value) implements Expression {
        public int evaluate(int[] variables) { return value; }
    }

    record Variable(int slot) implements Expression {
        public int evaluate(int[] variables) { return variables[slot]; }
    }

    record Choice(Expression test, Expression then, Expression otherwise) implements Expression {
        public int evaluate(int[] variables) {
            return ((test.evaluate(variables) & 64) == 0 ? then : otherwise).evaluate(variables);
        }
    }

    abstract static class Binary implements Expression {
        Expression left, right;

        abstract int apply(int a, int b);

        public int evaluate(int[] variables) { return apply(left.evaluate(variables), right.evaluate(variables)); }
    }

    static class Sum extends Binary {
        int apply(int a, int b) { return a + b; }
    }

    static class Product extends Binary {
        int apply(int a, int b) { return a * b; }
    }

    static class Remainder extends Binary {
        int apply(int a, int b) { return a % (b | 1); }
    }

    Expression tree(int depth) {
        if (depth == 0) return random(2) == 0 ? new Constant(random(99)) : new Variable(random(8));
        int kind = random(7);
        if (kind == 0) return new Choice(tree(depth - 1), tree(depth - 1), tree(depth - 1));
        Binary binary = kind < 4 ? new Sum() : kind < 6 ? new Product() : new Remainder();
        binary.left = tree(depth - 1);
        binary.right = tree(depth - 1);
        return binary;
    }

    long run() {
        Expression[] statements = new Expression[8];
        for (int i = 0; i < statements.length; i++) statements[i] = tree(5);
        int[] variables = new int[8];
        long sum = 0;
        for (int step = 0; step < 200_000; step++) {
            sum += variables[step & 7] = statements[step & 7].evaluate(variables) + step;
        }
        return sum;
    }

    public static void main(String[] args) throws java.io.IOException {
        new Interpreter().serve();
    }
}
