#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
  virtual ~Shape() { std::cout << "gone "; }
  virtual double area() const = 0;
};

struct Square : Shape {
  double side;
  explicit Square(double side) : side(side) {
    if (side < 0) throw std::invalid_argument("side " + std::to_string(int(side)));
  }
  double area() const override { return side * side; }
};

void report(const std::exception &error) {
  std::cout << error.what() << "; ";
  try { std::rethrow_if_nested(error); } catch (const std::exception &inner) { report(inner); }
}

int main() {
  std::vector<std::unique_ptr<Shape>> shapes;
  std::map<std::string, std::function<double(int)>> steps;
  steps["add"] = [&](int n) { return shapes.emplace_back(std::make_unique<Square>(n))->area(); };
  steps["get"] = [&](int n) { return shapes.at(n)->area(); };
  for (int n : {0, 3, -2, 1}) {
    for (auto &[name, step] : steps) {
      try {
        try { std::cout << name << ' ' << step(n) << '\n'; }
        catch (const std::logic_error &) { std::throw_with_nested(std::runtime_error("in " + name)); }
      } catch (const std::exception &error) { report(error); }
    }
  }
  std::exception_ptr kept;
  try { std::stoi("x"); } catch (...) { kept = std::current_exception(); }
  try { std::rethrow_exception(kept); } catch (const std::invalid_argument &e) { report(e); }
}
