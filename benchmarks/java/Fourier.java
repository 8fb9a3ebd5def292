/** Radix-2 Fourier transforms, forth and back, of complex numbers that lie in pairs in one array. */
public class Fourier extends Workload {
    static void reorder(double[] data) {
        int count = data.length / 2;
        for (int i = 0, mirrored = 0; i < count - 1; i++) {
            if (i < mirrored) {
                double real = data[2 * i], imaginary = data[2 * i + 1];
                data[2 * i] = data[2 * mirrored];
                data[2 * i + 1] = data[2 * mirrored + 1];
                data[2 * mirrored] = real;
                data[2 * mirrored + 1] = imaginary;
            }
            int bit = count >> 1;
            for (; bit <= mirrored; bit >>= 1) mirrored -= bit;
            mirrored += bit;
        }
    }

    static void transform(double[] data, int direction) {
        int count = data.length / 2;
        reorder(data);
        for (int half = 1; half < count; half *= 2) {
            double angle = direction * Math.PI / half, sine = Math.sin(angle), cosine = Math.cos(angle);
            double turnReal = 1, turnImaginary = 0;
            for (int first = 0; first < half; first++) {
                for (int group = 0; group < count; group += 2 * half) {
                    int low = 2 * (group + first), high = 2 * (group + first + half);
                    double real = turnReal * data[high] - turnImaginary * data[high + 1];
                    double imaginary = turnReal * data[high + 1] + turnImaginary * data[high];
                    data[high] = data[low] - real;
                    data[high + 1] = data[low + 1] - imaginary;
                    data[low] += real;
                    data[low + 1] += imaginary;
                }
                double next = turnReal * cosine - turnImaginary * sine;
                turnImaginary = turnReal * sine + turnImaginary * cosine;
                turnReal = next;
            }
        }
    }

    long run() {
        double[] data = new double[2 * 1024];
        for (int i = 0; i < data.length; i++) data[i] = random(1000);
        for (int round = 0; round < 1500; round++) {
            transform(data, -1);
            transform(data, 1);
            for (int i = 0; i < data.length; i++) data[i] *= 2.0 / data.length;
        }
        double sum = 0;
        for (double each : data) sum += each;
        return Math.round(sum);
    }

    public static void main(String[] args) throws java.io.IOException {
        new Fourier().serve();
    }
}
