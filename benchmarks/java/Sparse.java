/** Products of a vector and sparse matrices in compressed rows, with short rows and with long ones. */
public class Sparse extends Workload {
    static void multiply(double[] result, double[] values, int[] starts, int[] columns, double[] vector) {
        for (int row = 0; row < starts.length - 1; row++) {
            double sum = 0;
            int end = starts[row + 1];
            for (int i = starts[row]; i < end; i++) sum += vector[columns[i]] * values[i];
            result[row] = sum;
        }
    }

    double products(int size, int perRow, int rounds) {
        double[] values = new double[size * perRow], vector = new double[size], result = new double[size];
        int[] starts = new int[size + 1], columns = new int[values.length];
        for (int row = 0; row < size; row++) {
            vector[row] = random(100);
            starts[row + 1] = starts[row] + perRow;
            for (int i = starts[row]; i < starts[row + 1]; i++) {
                columns[i] = random(size);
                values[i] = random(100);
            }
        }
        double sum = 0;
        for (int round = 0; round < rounds; round++) {
            multiply(result, values, starts, columns, vector);
            sum += result[round % size];
        }
        return sum;
    }

    long run() {
        return Math.round(products(1000, 5, 5000) + products(1000, 40, 400));
    }

    public static void main(String[] args) throws java.io.IOException {
        new Sparse().serve();
    }
}
