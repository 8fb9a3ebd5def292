"""Random C programs whose output depends on how each name is bound.

A program is an executable, a library that it links with, and a plugin that it opens late. Each of
these images has two files. A name may be defined in any number of them, and each file reports what
it finds under every name that it can see: the value, and whether the address was seen before.
"""

import random
from dataclasses import dataclass, field

IMAGES = {
    "program": ("program_a", "program_b"),
    "library": ("library_a", "library_b"),
    "plugin": ("plugin_a", "plugin_b"),
}

DRIVER = r"""
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

void program_a(void), program_b(void), library_a(void), library_b(void);
static void *plugin;

void note(const char *what, long value, void *address) {
  static void *seen[1024];
  static int count;
  int index = 0;
  while (index < count && seen[index] != address) index++;
  if (index == count) seen[count++] = address;
  printf("%s is %ld at place %d\n", what, value, index);
}

static void *report(void *unused) {
  program_a(), library_a(), program_b(), library_b();
  ((void (*)(void))dlsym(plugin, "plugin_a"))();
  ((void (*)(void))dlsym(plugin, "plugin_b"))();
  return unused;
}

int main(void) {
  pthread_t thread;
  if (!(plugin = dlopen("./plugin.so", RTLD_LAZY))) return puts(dlerror());
  report(0);
  pthread_create(&thread, 0, report, 0);
  pthread_join(thread, 0);
  report(0);
}
"""

_PRELUDE = """
void note(const char *what, long value, void *address);
extern long absent __attribute__((weak));
long missing(long) __attribute__((weak));
extern const long __start_numbers[] __attribute__((visibility("hidden")));
extern const long __stop_numbers[] __attribute__((visibility("hidden")));
"""
_EVERY_REPORT = """
  long sum = 0;
  for (const long *each = __start_numbers; each != __stop_numbers; each++) sum += *each;
  note("the section", sum, 0);
  note("the undefined", (&absent ? absent : 1) + (missing ? missing(2) : 2), &absent);
"""


@dataclass
class File:
    name: str
    lines: list[str] = field(default_factory=list)
    report: list[str] = field(default_factory=list)

    def text(self):
        start = f'static void start(void) {{ note("{self.name} starts", 0, 0); }}'
        return "\n".join(
            [
                _PRELUDE,
                f"__attribute__((constructor({200 if self.name.endswith('a') else 150}))) {start}",
                *self.lines,
                f"void {self.name}(void) {{{_EVERY_REPORT}",
                *self.report,
                "}\n",
            ]
        )


@dataclass
class Name:
    """One name in all its files."""

    rng: random.Random
    name: str
    kind: str

    def declaration(self, *attributes, length=2):
        said = f"__attribute__(({', '.join(filter(None, attributes))}))"
        if self.kind == "function":
            return f"{said} long {self.name}(long x)"
        storage = "__thread " if self.kind == "thread" else ""
        return f"{storage}long {self.name}[{length}] {said}"

    def definition(self, *attributes):
        number = self.rng.randrange(1, 1000)
        if self.kind != "function":
            value = self.rng.choice([0, number])
            return f"{self.declaration(*attributes)} = {{{value}, {value}}};"
        cases = "".join(f" case {n}: x = x * {number + n} % 97; break;" for n in range(7))
        body = self.rng.choice(["", f"switch (x % 8) {{{cases} }} "])
        return f"{self.declaration(*attributes)} {{ {body}return x + {number}; }}"

    def use(self, file, last=1):
        name, number = self.name, self.rng.randrange(1, 100)
        value = f"{name}({number})" if self.kind == "function" else f"{name}[{last}] += {number}"
        file.report.append(f'  note("{name} in {file.name}", {value}, {name});')
        if self.kind == "function":  # A call in tail position may be a jump.
            file.lines.append(f"long {file.name}_{name}(long x) {{ return {name}(x + 1); }}")
            file.report.append(f'  note("by a tail call", {file.name}_{name}({number}), 0);')
        if self.kind != "thread":
            file.lines.append(f"void *const {file.name}_has_{name}[] = {{0, {name}}};")
            file.report.append(f'  note("in a table", 0, {file.name}_has_{name}[1]);')

    def define_in(self, first, second, visibility):
        """In one file, and perhaps weakly in the other file of the image."""
        rng, seen = self.rng, f'visibility("{visibility}")'
        alignment = rng.choice([16, 64, 256])
        placed = f'section("own_{self.kind}")' if rng.random() < 0.3 else ""
        is_static_tls = self.kind == "thread" and alignment == 16 and "plugin" not in first.name
        model = 'tls_model("initial-exec")' if is_static_tls else ""
        first.lines.append(self.definition(seen, f"aligned({alignment})", placed, model))
        if rng.random() < 0.4:
            second.lines.append(self.definition(seen, "weak"))
        else:
            second.lines.append(f"extern {self.declaration(seen)};")
        self.use(first)
        self.use(second)
        if visibility == "hidden":  # Through `volatile`, or the compiler would know the answer.
            address = f"({{ void *volatile at = {self.name}; (long)at; }})"
            first.report.append(f'  note("misalignment", {address} % {alignment}, 0);')

    def refer_in(self, file):
        file.lines.append(f"extern {self.declaration()};")
        self.use(file)


def _add_shared(name, images):
    rng = name.rng
    visibilities = ["default", "default", "default", "hidden", "protected", None, None]
    chosen = {image: rng.choice(visibilities) for image in images}
    is_exported = "default" in (chosen["program"], chosen["library"])
    for image, files in images.items():
        if chosen[image] is not None:
            name.define_in(*rng.sample(files, 2), chosen[image])
            continue
        for file in files:
            if is_exported and rng.random() < 0.7:
                name.refer_in(file)
            else:
                file.lines.append(f"static {name.definition()}")
                name.use(file)


def _add_common(name, images):
    """Tentative definitions of two sizes in one image."""
    for file in images[name.rng.choice(list(images))]:
        length = name.rng.randrange(1, 40)
        file.lines.append(f"{name.declaration('common', length=length)};")
        name.use(file, last=length - 1)


def generate(seed):
    """The text of each file of `IMAGES`."""
    rng = random.Random(seed)
    images = {image: [File(name) for name in names] for image, names in IMAGES.items()}
    for number in range(6):
        kind = ("function", "variable", "thread")[number % 3]
        _add_shared(Name(rng, f"{kind}{number}", kind), images)
    for number in range(2):
        _add_common(Name(rng, f"common{number}", "variable"), images)
    files = [file for each in images.values() for file in each]
    for file in files:
        entry = f"static const long entry = {rng.randrange(1000)};"
        file.lines.append(f'__attribute__((used, retain, section("numbers"))) {entry}')
    # More than the room that the C library keeps for a late library's initial-exec data.
    plugin = images["plugin"][0]
    plugin.lines.append("static __thread char large[1 << 16];")
    plugin.report.append('  note("large", ++large[60000], large);')
    return {file.name: file.text() for file in files}
