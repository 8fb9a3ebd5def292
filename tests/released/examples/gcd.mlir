// Euclid's algorithm. The program's exit status is gcd(1071, 462).
func.func @gcd(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %last:2 = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %y, %zero : i32
    scf.condition(%more) %x, %y : i32, i32
  } do {
  ^bb0(%u: i32, %v: i32):
    %rest = arith.remsi %u, %v : i32
    scf.yield %v, %rest : i32, i32
  }
  func.return %last#0 : i32
}

func.func @main() -> i32 {
  %a = arith.constant 1071 : i32
  %b = arith.constant 462 : i32
  %gcd = func.call @gcd(%a, %b) : (i32, i32) -> i32
  func.return %gcd : i32
}
