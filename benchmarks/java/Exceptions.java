/** Validates orders: exceptions cross frames, finally blocks and monitors. */
public class Exceptions extends Workload {
    static class Rejected extends Exception {
        final int amount;

        Rejected(int amount) {
            super("rejected");
            this.amount = amount;
        }
    }

    static class Account {
        int balance = 100, attempts;

        synchronized void withdraw(int amount) throws Rejected {
            if (amount > balance) throw new Rejected(amount);
            balance -= amount;
        }
    }

    void transfer(Account from, Account to, int amount, int intermediaries) throws Rejected {
        try {
            if (intermediaries > 0) {
                transfer(from, to, amount, intermediaries - 1);
            } else {
                from.withdraw(amount);
                to.balance += amount;
            }
        } finally {
            from.attempts++;
        }
    }

    long run() {
        Account[] accounts = new Account[50];
        for (int i = 0; i < accounts.length; i++) accounts[i] = new Account();
        long refused = 0;
        for (int order = 0; order < 200_000; order++) {
            try {
                transfer(accounts[random(51)], accounts[random(50)], random(40), random(4));
            } catch (Rejected e) {
                refused += e.amount;
            } catch (ArrayIndexOutOfBoundsException e) {
                refused++;
            }
        }
        return refused + accounts[0].attempts;
    }

    public static void main(String[] args) throws java.io.IOException {
        new Exceptions().serve();
    }
}
