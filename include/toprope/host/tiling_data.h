// Tiling data defined by macros. The class has the bytes of a plain struct, whose declaration it can write for the
// kernel.
#pragma once

#include <map>
#include <type_traits>

#include "toprope/host/op_impl.h"

// Tiling code opens this namespace whichever of the toolkit's headers it has included.
namespace AscendC {}

namespace optiling {

// Shipped tiling code names it without its namespace.
using std::map;

// Any tiling data, as a function's parameter. The data has only its fields' bytes, so this refers to it.
class TilingDef {
public:
    TilingDef(const void* data, size_t bytes) : data_(data), bytes_(bytes) {}

    size_t GetDataSize() const { return bytes_; }
    // What does not fit is reported when the tiling function returns, since the data's size then exceeds the capacity.
    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (bytes_ <= capacity) std::memcpy(buffer, data_, bytes_);
    }

private:
    const void* data_;
    size_t bytes_;
};

}  // namespace optiling

namespace toprope {

template <int>
struct FieldIndex {};

template <class T>
std::string scalar_type_name() {
    static_assert(std::is_arithmetic<T>::value || std::is_enum<T>::value, "a tiling field must be a number");
    if (std::is_floating_point<T>::value) return sizeof(T) == sizeof(float) ? "float" : "double";
    if (std::is_same<T, bool>::value) return "bool";
    return (std::is_unsigned<T>::value ? "uint" : "int") + std::to_string(8 * sizeof(T)) + "_t";
}

template <class Self>
class TilingDefinition {
public:
    // Tests compare whole words of the data, so the gaps between fields are zeros too.
    TilingDefinition() { std::memset(static_cast<void*>(this), 0, sizeof(Self)); }

    size_t GetDataSize() const { return sizeof(Self); }
    void SaveToBuffer(void* buffer, size_t capacity) const { any().SaveToBuffer(buffer, capacity); }
    // Assumed, as the reference only reserves the name: what is set from now on reaches the buffer without
    // SaveToBuffer.
    void SetDataPtr(void* buffer) { bind_tiling_data(static_cast<const Self*>(this), sizeof(Self), buffer); }

    operator optiling::TilingDef&() const {  // NOLINT(google-explicit-constructor): stands for a base class
        static thread_local std::map<const void*, optiling::TilingDef> given;
        return given.emplace(this, any()).first->second;
    }

private:
    optiling::TilingDef any() const { return {static_cast<const Self*>(this), sizeof(Self)}; }
};

// One line for each struct, nested ones first.
struct TilingDeclarations {
    std::string lines;

    template <class T>
    auto declare(const char* /*spelling*/, int /*preferred*/) -> decltype(T::toprope_name(), std::string()) {
        const std::string members = fields<T>(FieldIndex<T::kTopropeFields>());
        lines += std::string("struct alignas(8) ") + T::toprope_name() + " {" + members + " };\n";
        return T::toprope_name();
    }
    // A high-level API's struct, which kernels know without its namespace.
    template <class T>
    std::string declare(const char* spelling, long /*otherwise*/) {
        const char* const colon = std::strrchr(spelling, ':');
        return colon != nullptr ? colon + 1 : spelling;
    }

    template <class T>
    std::string fields(FieldIndex<0> /*none*/) {
        return "";
    }
    template <class T, int kCount>
    std::string fields(FieldIndex<kCount> /*count*/) {
        const std::string before = fields<T>(FieldIndex<kCount - 1>());
        return before + ' ' + T::toprope_field(FieldIndex<kCount>(), *this) + ';';
    }
};

// The struct that is registered comes last.
template <class T>
std::string tiling_declarations() {
    TilingDeclarations declarations;
    const std::string name = declarations.declare<T>("", 0);
    return declarations.lines + name;
}

}  // namespace toprope

// clang-format off
#define TOPROPE_TILING_FIELD(...)                                                                   \
    static std::string toprope_field(::toprope::FieldIndex<__COUNTER__ - kTopropeFirst>,            \
                                     __attribute__((unused)) ::toprope::TilingDeclarations& all) {  \
        return __VA_ARGS__;                                                                         \
    }

#define BEGIN_TILING_DATA_DEF(name)                                        \
    class alignas(8) name : public ::toprope::TilingDefinition<name> {     \
    public:                                                                \
        ~name() { ::toprope::release_tiling_data(this, sizeof *this); }    \
        static const char* toprope_name() { return #name; }                \
        static constexpr int kTopropeFirst = __COUNTER__;

#define TILING_DATA_FIELD_DEF(type, name)                  \
    type name##_{};                                        \
    void set_##name(type value) { name##_ = value; }       \
    type get_##name() const { return name##_; }            \
    TOPROPE_TILING_FIELD(::toprope::scalar_type_name<type>() + " " #name)

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                             \
    type name##_[count]{};                                                                       \
    void set_##name(const type* values) { std::memmove(name##_, values, sizeof name##_); }       \
    type* get_##name() { return name##_; }                                                       \
    const type* get_##name() const { return name##_; }                                           \
    TOPROPE_TILING_FIELD(::toprope::scalar_type_name<type>() + " " #name "[" + std::to_string(count) + "]")

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
    alignas(8) type name{};                      \
    TOPROPE_TILING_FIELD("alignas(8) " + all.declare<type>(#type, 0) + " " #name)

#define END_TILING_DATA_DEF                                                     \
        static constexpr int kTopropeFields = __COUNTER__ - kTopropeFirst - 1;  \
    };

#define REGISTER_TILING_DATA_CLASS(type, name)                                               \
    static const bool TOPROPE_REGISTRATION = ::gert::OpImplRegisterV2(#type).add_text(       \
        ::toprope::HostText::TilingStruct, ::toprope::tiling_declarations<name>());
// clang-format on
