use std::collections::HashMap;
use std::panic;

struct Noisy(u32);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

fn element(numbers: &[u64], index: usize) -> u64 {
    let _guard = Noisy(index as u32);
    numbers[index]
}

fn main() {
    panic::set_hook(Box::new(|_| println!("panicked")));
    let squares: Vec<u64> = (0..6).map(|n| n * n).collect();
    let mut counts: HashMap<String, u64> = HashMap::new();
    for index in [2, 9, 5, 2] {
        let outcome = panic::catch_unwind(|| element(&squares, index));
        *counts.entry(format!("{:?}", outcome.ok())).or_default() += 1;
    }
    for x in [f64::NAN, -1e300, -2147483648.5, -0.9, 255.9, 256.0, 2147483647.9, 1.9e19, 4e38] {
        let (x, y) = std::hint::black_box((x, x as f32));
        std::hint::spin_loop();
        println!("{} {} {} {} {} {}", x as i32, x as u8, x as u64, y as i64, y as u128, x.max(1.0));
    }
    for key in ["Some(4)", "Some(25)", "None"] {
        println!("{key:>8} {} {:.2}", counts[key], counts[key] as f64 / 3.0);
    }
}
