// Writes what LLVM knows of a target's opcodes or registers. `make tables` builds and runs it.
//
//     generate riscv64|amdgcn|aarch64|x86_64 opcodes|registers < operand_names.txt
//
// Each line is a key, a tab and a JSON value, so that a reader parses only what it is asked for.
// A list that recurs is written once, under the key `shared N`, and N stands for it elsewhere.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <iostream>
#include <map>

// LLVM's libraries number the names of operands, but the headers that spell them are not installed.
#define DECLARE_OPERAND_NAMES(TARGET)                                                              \
  namespace llvm::TARGET {                                                                         \
  enum class OpName : uint8_t;                                                                     \
  OpName getOperandIdxName(uint16_t, int16_t);                                                     \
  int16_t getNamedOperandIdx(uint16_t, OpName);                                                    \
  static int nameNumber(unsigned opcode, int position) {                                           \
    OpName name = getOperandIdxName(opcode, position), none = getOperandIdxName(0, 0);             \
    return name != none && getNamedOperandIdx(opcode, name) == position ? int(name) : -1;          \
  }                                                                                                \
  }
DECLARE_OPERAND_NAMES(AMDGPU)
DECLARE_OPERAND_NAMES(RISCV)

using namespace llvm;
using json::Array;

struct Variant {
  const char *triple, *cpu, *features;
};

struct Family {
  // The first is the usual one. The others differ in operands' classes or in reserved registers.
  std::vector<Variant> variants;
  int (*nameNumber)(unsigned opcode, int position) = nullptr;
};

static const std::map<std::string, Family> FAMILIES = {
    {"riscv64",
     {{{"riscv64-linux-gnu", "", "+m,+a,+d,+v"}, {"riscv32-linux-gnu", "", ""}},
      RISCV::nameNumber}},
    {"amdgcn",
     {{{"amdgcn-amd-amdhsa", "gfx900", ""},
       {"amdgcn-amd-amdhsa", "gfx90a", ""},
       {"amdgcn-amd-amdhsa", "gfx1030", ""},
       {"amdgcn-amd-amdhsa", "gfx1250", ""}},
      AMDGPU::nameNumber}},
    {"aarch64", {{{"aarch64-linux-gnu", "", ""}, {"aarch64-linux-gnu", "", "+sve2,+sme2"}}}},
    {"x86_64",
     {{{"x86_64-linux-gnu", "x86-64", ""},
       {"x86_64-linux-gnu", "diamondrapids", ""},
       {"x86_64-linux-gnux32", "x86-64", ""}}}},
};

static const std::pair<MCID::Flag, const char *> FLAGS[] = {
    {MCID::MayLoad, "may_load"},
    {MCID::MayStore, "may_store"},
    {MCID::UnmodeledSideEffects, "has_side_effects"},
    {MCID::MayRaiseFPException, "may_raise"},
    {MCID::Convergent, "is_convergent"},
    {MCID::NotDuplicable, "is_unique"},
    {MCID::Call, "is_call"},
    {MCID::Return, "is_return"},
    {MCID::Branch, "is_branch"},
    {MCID::IndirectBranch, "is_indirect_branch"},
    {MCID::Terminator, "is_terminator"},
    {MCID::Barrier, "is_barrier"},
    {MCID::Trap, "is_trap"},
    {MCID::Variadic, "is_variadic"},
    {MCID::Pseudo, "is_pseudo"},
    {MCID::Meta, "is_meta"},
    {MCID::Commutable, "is_commutable"},
    {MCID::Compare, "is_compare"},
    {MCID::Select, "is_select"},
    {MCID::MoveImm, "is_move_immediate"},
    {MCID::MoveReg, "is_move"},
    {MCID::Rematerializable, "is_rematerializable"},
    {MCID::CheapAsAMove, "is_cheap"},
};

[[noreturn]] static void fail(const Twine &cause) {
  errs() << "generate: " << cause << "\n";
  exit(1);
}

// An empty machine function, through which a variant's registers can be asked about.
struct Probe {
  LLVMContext context;
  Module module{"probe", context};
  std::unique_ptr<TargetMachine> machine;
  std::unique_ptr<MachineModuleInfo> info;
  MachineFunction *function;

  explicit Probe(const Variant &variant) {
    std::string error;
    Triple triple(variant.triple);
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    if (!target)
      fail(error);
    machine.reset(target->createTargetMachine(triple, variant.cpu, variant.features, {}, {}));
    module.setDataLayout(machine->createDataLayout());
    auto *type = FunctionType::get(Type::getVoidTy(context), false);
    auto *source = Function::Create(type, Function::ExternalLinkage, "probe", module);
    source->addFnAttr("amdgpu-flat-work-group-size", "1,32"); // So that it may have every VGPR.
    info = std::make_unique<MachineModuleInfo>(machine.get());
    function = &info->getOrCreateMachineFunction(*source);
  }

  const TargetRegisterInfo &registers() const {
    return *function->getSubtarget().getRegisterInfo();
  }
};
using Probes = std::vector<std::unique_ptr<Probe>>;

static void record(const Twine &key, const json::Value &value) {
  outs() << key << "\t" << value << "\n";
}

static int64_t shared(json::Value value) {
  static std::map<std::string, int64_t> numbers;
  auto [entry, isNew] = numbers.emplace(formatv("{0}", value).str(), numbers.size());
  if (isNew)
    record("shared " + Twine(entry->second), value);
  return entry->second;
}

// Numbers as the steps between them, which most registers of a kind have in common.
static int64_t steps(const std::vector<int64_t> &numbers, int64_t previous = 0) {
  Array differences;
  for (int64_t number : numbers)
    differences.push_back(number - std::exchange(previous, number));
  return shared(std::move(differences));
}

static std::string lower(StringRef name) { return name.lower(); }

// The standard input has opcodes with their operands' names, which give each number's spelling.
static std::map<int, std::string> learnNames(const Family &family, const MCInstrInfo &opcodes) {
  StringMap<unsigned> numbers;
  for (unsigned opcode = 0; opcode < opcodes.getNumOpcodes(); opcode++)
    numbers[opcodes.getName(opcode)] = opcode;
  std::map<int, std::string> names;
  StringMap<int> spelled;
  for (std::string line; family.nameNumber && std::getline(std::cin, line);) {
    SmallVector<StringRef> words;
    StringRef(line).split(words, ' ');
    unsigned opcode = numbers.lookup(words[0]);
    if (!opcode) // A comment, or another target's.
      continue;
    if (opcodes.get(opcode).getNumOperands() < words.size() - 1)
      fail("the opcode has fewer operands: " + line);
    for (auto [position, word] : enumerate(drop_begin(words))) {
      if (word == "-")
        continue;
      int number = family.nameNumber(opcode, position);
      if (number < 0 || names.emplace(number, word).first->second != word ||
          spelled.try_emplace(word, number).first->second != number)
        fail("LLVM has another name for " + word + " in " + line);
    }
  }
  return names;
}

static Array operandClasses(const Probes &probes, const MCOperandInfo &operand) {
  Array names;
  for (auto &probe : probes) {
    unsigned mode = probe->function->getSubtarget().getHwMode(MCSubtargetInfo::HwMode_RegInfo);
    int id = probe->machine->getMCInstrInfo()->getOpRegClassID(operand, mode);
    if (id < 0)
      continue;
    const TargetRegisterInfo &file = probe->registers();
    json::Value name = lower(file.getRegClassName(file.getRegClass(id)));
    if (!is_contained(names, name))
      names.push_back(name);
  }
  return names;
}

static void writeOpcodes(const Family &family, const Probes &probes) {
  const MCInstrInfo &opcodes = *probes[0]->machine->getMCInstrInfo();
  auto names = learnNames(family, opcodes);
  auto registerNames = [&](ArrayRef<MCPhysReg> registers) {
    Array list;
    for (MCPhysReg each : registers)
      list.push_back(lower(probes[0]->registers().getName(each)));
    return shared(std::move(list));
  };
  for (unsigned opcode = 0; opcode < opcodes.getNumOpcodes(); opcode++) {
    const MCInstrDesc &row = opcodes.get(opcode);
    Array flags, operands;
    for (auto [flag, name] : FLAGS)
      if (row.getFlags() >> flag & 1)
        flags.push_back(name);
    for (auto [position, operand] : enumerate(row.operands())) {
      int number = family.nameNumber ? family.nameNumber(opcode, position) : -1;
      int tied = row.getOperandConstraint(position, MCOI::TIED_TO);
      operands.push_back(shared(Array{
          names.count(number) ? json::Value(names[number]) : nullptr,
          operand.OperandType,
          operandClasses(probes, operand),
          tied < 0 ? json::Value(nullptr) : tied,
          row.getOperandConstraint(position, MCOI::EARLY_CLOBBER) >= 0,
      }));
    }
    record("opcode " + opcodes.getName(opcode),
           shared(Array{row.getNumDefs(), shared(std::move(operands)), shared(std::move(flags)),
                        registerNames(row.implicit_defs()), registerNames(row.implicit_uses()),
                        row.getSize(), row.TSFlags}));
  }
}

// The units with a root register that passes a test.
template <typename Test> static BitVector unitsWhere(const TargetRegisterInfo &file, Test test) {
  BitVector units(file.getNumRegUnits());
  for (unsigned unit = 0; unit < units.size(); unit++)
    for (MCRegUnitRootIterator root(MCRegUnit(unit), &file); root.isValid(); ++root)
      if (test(*root))
        units.set(unit);
  return units;
}

static int64_t unitList(const BitVector &units) {
  std::vector<int64_t> numbers;
  for (unsigned unit : units.set_bits())
    numbers.push_back(unit);
  return steps(numbers);
}

static void writeReserved(const Probes &probes) {
  const TargetRegisterInfo &file = probes[0]->registers();
  BitVector always(file.getNumRegUnits(), true), ever(file.getNumRegUnits());
  for (auto &probe : probes) {
    BitVector reserved = probe->registers().getReservedRegs(*probe->function);
    BitVector units = unitsWhere(file, [&](MCRegister root) {
      return all_of(file.superregs_inclusive(root), [&](MCPhysReg each) { return reserved[each]; });
    });
    always &= units;
    ever |= units;
  }
  record("units always_reserved", unitList(always));
  record("units ever_reserved", unitList(ever));
}

static void writeClasses(const TargetRegisterInfo &file) {
  for (const TargetRegisterClass *each : file.regclasses()) {
    std::vector<int64_t> members(each->begin(), each->end()), subclasses;
    for (const TargetRegisterClass *other : file.regclasses())
      if (each->hasSubClassEq(other))
        subclasses.push_back(other->getID());
    record("class " + lower(file.getRegClassName(each)),
           Array{file.getRegSizeInBits(*each).getKnownMinValue(), each->isAllocatable(),
                 each->getLaneMask().getAsInteger(), each->CoveredBySubRegs, steps(members),
                 steps(subclasses)});
  }
}

// Registers, classes and subregister indices are written in the order of their numbers.
static void writeRegisters(const Probes &probes) {
  const TargetRegisterInfo &file = probes[0]->registers();
  record("register noreg", Array{false, 0, steps({}), steps({}), steps({}), steps({})});
  for (unsigned number = 1; number < file.getNumRegs(); number++) {
    std::vector<int64_t> units, parts;
    Array lanes, indices;
    for (MCRegUnitMaskIterator unit(number, &file); unit.isValid(); ++unit) {
      units.push_back(unsigned((*unit).first));
      lanes.push_back((*unit).second.getAsInteger());
    }
    for (MCSubRegIndexIterator part(number, &file); part.isValid(); ++part) {
      parts.push_back(part.getSubReg());
      indices.push_back(file.getSubRegIndexName(part.getSubRegIndex()));
    }
    record("register " + lower(file.getName(number)),
           Array{file.isConstant(number), units[0], steps(units, units[0]),
                 shared(std::move(lanes)), shared(std::move(indices)), steps(parts, number)});
  }
  for (unsigned index = 1; index < file.getNumSubRegIndices(); index++)
    record("index " + Twine(file.getSubRegIndexName(index)),
           Array{file.getSubRegIndexLaneMask(index).getAsInteger(),
                 int16_t(file.getSubRegIdxOffset(index)), int16_t(file.getSubRegIdxSize(index))});
  writeClasses(file);
  for (auto [name, mask] : zip(file.getRegMaskNames(), file.getRegMasks())) {
    auto isLost = [kept = mask](MCRegister root) {
      return MachineOperand::clobbersPhysReg(kept, root);
    };
    record("mask " + lower(name), unitList(unitsWhere(file, isLost)));
  }
  Array saved;
  for (const MCPhysReg *each = file.getCalleeSavedRegs(probes[0]->function); *each; each++)
    saved.push_back(lower(file.getName(*each)));
  record("file callee_saved", std::move(saved));
  record("file unit_count", file.getNumRegUnits());
  writeReserved(probes);
}

#define INITIALIZE(TARGET)                                                                         \
  LLVMInitialize##TARGET##TargetInfo();                                                            \
  LLVMInitialize##TARGET##Target();                                                                \
  LLVMInitialize##TARGET##TargetMC()

int main(int count, char **arguments) {
  StringRef part = count == 3 ? arguments[2] : "";
  if ((part != "opcodes" && part != "registers") || !FAMILIES.count(arguments[1]))
    fail("usage: generate riscv64|amdgcn|aarch64|x86_64 opcodes|registers");
  INITIALIZE(RISCV);
  INITIALIZE(AMDGPU);
  INITIALIZE(AArch64);
  INITIALIZE(X86);
  const Family &family = FAMILIES.at(arguments[1]);
  Probes probes;
  for (const Variant &variant : family.variants)
    probes.push_back(std::make_unique<Probe>(variant));
  record("file version", LLVM_VERSION_STRING);
  if (part == "opcodes")
    writeOpcodes(family, probes);
  else
    writeRegisters(probes);
}
