// REG_OP makes a class ge::op::TYPE. Each step ends the member before it, adds its functions, and starts a member whose
// initialiser declares the input, output or attribute. The operator's definition decides the types, so a prototype's
// lists of them are dropped.
#pragma once

#include "graph/operator.h"
#include "graph/operator_factory.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define REG_OP(Type) \
    namespace op { \
    class Type : public ::ge::Operator { \
        using Self = Type; \
        using Declared = ::toprope::graph::Declared; \
        using Role = ::toprope::graph::Role; \
    public: \
        Type() : Operator(nullptr, #Type, Declared()) {} \
        explicit Type(::toprope::graph::Name toprope_name) : Operator(toprope_name.text, #Type, Declared()) {} \
    private: \
        Declared first_ = Declared()

#define OP_END_FACTORY_REG(Type) done(); }; }

#define TOPROPE_PORT(side, Side, name) \
    static const char* name_##side##_##name() { return #name; } \
    ::ge::TensorDesc get_##Side##_desc_##name() const { return TOPROPE_GET_##side(#name); } \
    ::ge::graphStatus update_##Side##_desc_##name(const ::ge::TensorDesc& toprope_desc) { \
        return TOPROPE_UPDATE_##side(#name, toprope_desc); \
    }
#define TOPROPE_GET_in GetInputDesc
#define TOPROPE_GET_out GetOutputDesc
#define TOPROPE_UPDATE_in UpdateInputDesc
#define TOPROPE_UPDATE_out UpdateOutputDesc

#define TOPROPE_INPUT_AS(role, name) \
    done(); \
    public: \
    TOPROPE_PORT(in, input, name) \
    Self& set_input_##name(const ::ge::Operator& source) { SetInput(#name, source); return *this; } \
    Self& set_input_##name(const ::ge::Operator& source, ::toprope::graph::Port output) { \
        SetInput(#name, source, output); \
        return *this; \
    } \
    Self& set_input_##name##_by_name(const ::ge::Operator& source, const char* output) { \
        return set_input_##name(source, output); \
    } \
    private: \
    Declared input_##name##_ = declare(Role::role, #name)
#define INPUT(name, ...) TOPROPE_INPUT_AS(Input, name)
#define OPTIONAL_INPUT(name, ...) TOPROPE_INPUT_AS(OptionalInput, name)

#define OUTPUT(name, ...) \
    done(); \
    public: \
    TOPROPE_PORT(out, output, name) \
    private: \
    Declared output_##name##_ = declare(Role::Output, #name)

#define TOPROPE_DYNAMIC_PORT(side, Side, name) \
    Self& create_dynamic_##side##_##name(uint32_t count, bool is_push_back = true) { \
        Dynamic##Side##Register(#name, count, is_push_back); \
        return *this; \
    } \
    ::ge::TensorDesc get_dynamic_##side##_desc_##name(uint32_t item) const { return Get##Side##Desc({#name, item}); } \
    ::ge::graphStatus update_dynamic_##side##_desc_##name(uint32_t item, const ::ge::TensorDesc& toprope_desc) { \
        return Update##Side##Desc({#name, item}, toprope_desc); \
    } \
    private: \
    Declared side##_##name##_ = declare(Role::Dynamic##Side, #name)

// The tensors always follow the prototype's order, so the position that "byindex" takes is not needed.
#define DYNAMIC_INPUT(name, ...) \
    done(); \
    public: \
    Self& create_dynamic_input_byindex_##name(uint32_t count, size_t) { return create_dynamic_input_##name(count); } \
    Self& set_dynamic_input_##name(uint32_t item, const ::ge::Operator& source) { \
        SetInput(#name, item, source); \
        return *this; \
    } \
    Self& set_dynamic_input_##name(uint32_t item, const ::ge::Operator& source, ::toprope::graph::Port output) { \
        SetInput(#name, item, source, output); \
        return *this; \
    } \
    TOPROPE_DYNAMIC_PORT(input, Input, name)
#define DYNAMIC_OUTPUT(name, ...) done(); public: TOPROPE_DYNAMIC_PORT(output, Output, name)

#define TOPROPE_ATTRIBUTE_OF(name, Kind) \
    done(); \
    public: \
    static const char* name_attr_##name() { return #name; } \
    Self& set_attr_##name(const Op##Kind& toprope_value) { SetAttr(#name, toprope_value); return *this; } \
    template <class T, class = typename ::std::enable_if<!::std::is_convertible<T, Op##Kind>::value && \
                                                         !::std::is_arithmetic<T>::value>::type> \
    Self& set_attr_##name(const T& toprope_value) { SetAttr(#name, toprope_value); return *this; } \
    Op##Kind get_attr_##name() const { \
        Op##Kind toprope_value = Op##Kind(); \
        GetAttr(#name, toprope_value); \
        return toprope_value; \
    } \
    template <class T> \
    ::ge::graphStatus get_attr_##name(T& toprope_value) const { return GetAttr(#name, toprope_value); } \
    private: \
    Declared attribute_##name##_ =
#define ATTR(name, Kind, ...) \
    TOPROPE_ATTRIBUTE_OF(name, Kind) declare(#name, ::toprope::graph::value_of<Op##Kind>(__VA_ARGS__))
#define REQUIRED_ATTR(name, Kind) TOPROPE_ATTRIBUTE_OF(name, Kind) declare(#name, ::toprope::graph::Value())

#define DATATYPE(...) done()
#define GRAPH(name) done(); static_assert(false, "a subgraph in REG_OP is not implemented yet"); Declared graph_##name##_ = Declared()
#define DYNAMIC_GRAPH(name) GRAPH(name)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
