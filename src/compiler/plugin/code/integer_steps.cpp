#include "compiler/plugin/code/integer_steps.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Operator.h>

namespace toprope::compiler::plugin {
namespace {

using abi::IntegerOp;

// A longer shift takes a field out of a word, and is no division by the size of a block or a tile.
constexpr uint64_t kLongestDividingShift = 11;

const llvm::ConstantInt* constant_operand(const llvm::User& user) {
    return llvm::dyn_cast<llvm::ConstantInt>(user.getOperand(1));
}

bool is_shifted_down_by(const llvm::Value& value, unsigned bits) {
    return llvm::any_of(value.users(), [&](const llvm::User* user) {
        if (!llvm::isa<llvm::LShrOperator, llvm::AShrOperator>(user)) return false;
        return constant_operand(*user) == nullptr || constant_operand(*user)->uge(bits);
    });
}

// A word whose upper part is taken out too is being unpacked.
bool is_unpacked(const llvm::Value& word, unsigned bits, const Cells& cells) {
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&word);
    const Cell* const cell = load != nullptr ? cells.of(*load) : nullptr;
    return cell != nullptr &&
           llvm::any_of(cell->loads, [&](const llvm::LoadInst* other) { return is_shifted_down_by(*other, bits); });
}

bool takes_field(const llvm::Instruction& shift) {
    return constant_operand(shift) == nullptr || constant_operand(shift)->uge(kLongestDividingShift + 1) ||
           llvm::isa<llvm::ShlOperator>(shift.getOperand(0));
}

Arithmetic cut_of(llvm::Instruction& cut, const Cells& cells) {
    llvm::Value* const whole = cut.getOperand(0);
    const auto bits = static_cast<uint8_t>(cut.getType()->getIntegerBitWidth());
    const auto* const formula = llvm::dyn_cast<llvm::BinaryOperator>(whole);
    const bool picks_bits =
        formula != nullptr && (formula->isBitwiseLogicOp() || (formula->isShift() && takes_field(*formula)));
    return {{IntegerOp::Cut, static_cast<uint8_t>(whole->getType()->getIntegerBitWidth()), bits, false,
             !picks_bits && !is_unpacked(*whole, bits, cells), formula != nullptr && !formula->isShift(), 0},
            whole,
            llvm::Constant::getNullValue(whole->getType())};
}

}  // namespace

std::optional<Arithmetic> arithmetic_of(llvm::Instruction& instruction, const Cells& cells) {
    if (!llvm::isa<llvm::TruncInst, llvm::BinaryOperator>(instruction) ||
        instruction.getOperand(0)->getType()->getIntegerBitWidth() > 64)
        return std::nullopt;
    if (llvm::isa<llvm::TruncInst>(instruction)) return cut_of(instruction, cells);

    const auto bits = static_cast<uint8_t>(instruction.getType()->getIntegerBitWidth());
    const llvm::ConstantInt* const constant = constant_operand(instruction);
    const auto with = [&](IntegerOp op, bool is_signed, bool may_overflow) {
        llvm::Value* const right =
            !instruction.isShift()
                ? instruction.getOperand(1)
                : llvm::ConstantInt::get(instruction.getType(), uint64_t{1} << constant->getZExtValue());
        return Arithmetic{{op, bits, bits, is_signed, may_overflow, false, 0}, instruction.getOperand(0), right};
    };
    // clang promises that signed arithmetic does not wrap. Unsigned arithmetic in 64 bits wraps only in hashes.
    const bool is_signed = llvm::isa<llvm::OverflowingBinaryOperator>(instruction) && instruction.hasNoSignedWrap();
    const bool may_wrap = is_signed || bits == 32;
    // To test each `++i` would slow every loop.
    const bool is_tiny = constant != nullptr && (constant->isOne() || constant->isMinusOne());
    switch (instruction.getOpcode()) {
        case llvm::Instruction::Add: return with(IntegerOp::Add, is_signed, may_wrap && !is_tiny);
        case llvm::Instruction::Sub: return with(IntegerOp::Subtract, is_signed, may_wrap && !is_tiny);
        case llvm::Instruction::Mul: return with(IntegerOp::Multiply, is_signed, may_wrap);
        case llvm::Instruction::SDiv: return with(IntegerOp::Divide, true, false);
        case llvm::Instruction::UDiv: return with(IntegerOp::Divide, false, may_wrap);
        case llvm::Instruction::Shl:
            if (constant == nullptr || constant->uge(bits - 1U)) return std::nullopt;
            return with(IntegerOp::Multiply, false, may_wrap);
        case llvm::Instruction::LShr:
        case llvm::Instruction::AShr:
            if (takes_field(instruction)) return std::nullopt;
            return with(IntegerOp::Divide, instruction.isArithmeticShift(), may_wrap && instruction.isLogicalShift());
        case llvm::Instruction::And:
            if (constant == nullptr || !constant->getValue().isNegatedPowerOf2() || constant->isMinusOne() ||
                constant->getValue().countr_zero() > kLongestDividingShift)
                return std::nullopt;
            return with(IntegerOp::Align, false, false);
        default: return std::nullopt;
    }
}

}  // namespace toprope::compiler::plugin
