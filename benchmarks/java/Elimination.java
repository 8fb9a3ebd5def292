/** LU decomposition of a dense matrix in place, with partial pivoting. */
public class Elimination extends Workload {
    static void decompose(double[][] matrix, int[] pivots) {
        int rows = matrix.length, columns = matrix[0].length;
        for (int step = 0; step < Math.min(rows, columns); step++) {
            int pivot = step;
            double largest = Math.abs(matrix[step][step]);
            for (int i = step + 1; i < rows; i++) {
                double size = Math.abs(matrix[i][step]);
                if (size > largest) {
                    pivot = i;
                    largest = size;
                }
            }
            pivots[step] = pivot;
            double[] top = matrix[pivot];
            matrix[pivot] = matrix[step];
            matrix[step] = top;
            double inverse = 1 / top[step];
            for (int i = step + 1; i < rows; i++) matrix[i][step] *= inverse;
            for (int i = step + 1; i < rows; i++) {
                double[] row = matrix[i];
                double factor = row[step];
                for (int j = step + 1; j < columns; j++) row[j] -= factor * top[j];
            }
        }
    }

    long run() {
        int size = 100;
        double[][] given = new double[size][size], matrix = new double[size][size];
        for (double[] row : given) {
            for (int j = 0; j < size; j++) row[j] = random(2000) / 1000.0 - 1;
        }
        int[] pivots = new int[size];
        double sum = 0;
        for (int round = 0; round < 400; round++) {
            for (int i = 0; i < size; i++) System.arraycopy(given[i], 0, matrix[i], 0, size);
            decompose(matrix, pivots);
            sum += matrix[round % size][round % size] + pivots[round % size];
        }
        return Math.round(sum * 1000);
    }

    public static void main(String[] args) throws java.io.IOException {
        new Elimination().serve();
    }
}
