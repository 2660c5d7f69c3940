#include "compiler/explanations.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "compiler/device_functions.h"
#include "compiler/invented_names.h"
#include "compiler/rules.h"

namespace toprope::compiler {
namespace {

constexpr size_t kMostForms = 8;

Message note(const std::string& text) { return {{}, 0, "", "note: " + text}; }

// One parameter as the reference would write it. Nothing for the hidden one that takes the caller's line.
std::string shown_parameter(const Tokens& tokens, Index first, Index end) {
    std::string text;
    for (Index at = first; at < end; ++at) {
        const std::string_view word = tokens[at].text;
        if (word == "Site") return "";
        if (word == "=") return '[' + text + ']';
        if (word == "[" && tokens[at + 1] == "[") at = tokens[at].partner;
        if (is_one_of(word, {"toprope", "AscendC"})) ++at;
        if (is_one_of(word, {"const", "&", "toprope", "AscendC"}) || tokens[at] != word ||
            (word == "::" && text.empty()))
            continue;
        const bool joins = text.empty() || text.ends_with('<') || text.ends_with("::") || !tokens[at].is_word();
        text += fmt::format("{}{}", joins ? "" : " ", word);
    }
    return text;
}

// The function whose name a note points at. Macros stamp most of them out, so the header's own line would say nothing.
std::string form_at(const Message& candidate, const Tokens& tokens) {
    const std::string_view line = compiled_line(candidate.place, tokens.text());
    if (candidate.column == 0 || candidate.column > line.size()) return "";
    Index name = 0;
    while (name < tokens.size() && tokens[name].text.data() != &line[candidate.column - 1]) ++name;
    if (!tokens[name].is_word() || tokens[name + 1] != "(") return "";
    std::vector<std::string> parameters;
    const Index close = tokens[name + 1].partner;
    for (Index first = name + 2, at = first; at <= close;) {
        if (tokens[at] == "," || at == close) {
            if (std::string one = shown_parameter(tokens, first, at); !one.empty())
                parameters.push_back(std::move(one));
            first = ++at;
        } else {
            at = tokens[at] == "<" ? std::max(at, tokens.matching_angle(at)) + 1 : tokens.after(at);
        }
    }
    return fmt::format("{}({})", tokens[name].text, fmt::join(parameters, ", "));
}

// clang puts the closest candidates first.
std::string forms_of(const std::vector<Message>& group, const Tokens& tokens) {
    std::vector<std::string> forms;
    size_t others = 0;
    for (const Message& candidate : group) {
        if (!candidate.is_ours() || !candidate.text.starts_with("candidate")) continue;
        if (forms.size() == kMostForms) {
            ++others;
        } else if (std::string form = form_at(candidate, tokens);
                   !form.empty() && std::ranges::count(forms, form) == 0) {
            forms.push_back(std::move(form));
        }
    }
    if (others != 0) forms.push_back(fmt::format("and {} more", others));
    return forms.empty() ? "" : fmt::format("it takes:\n    {}", fmt::join(forms, "\n    "));
}

// `tensor + i`, as if it were a pointer.
bool adds_to_tensor(const Message& head) {
    const std::string line = source_line(head.place).value_or("");
    return head.says("invalid operands to binary expression") && head.says("Tensor<") && head.column > 0 &&
           head.column <= line.size() && line[head.column - 1] == '+' &&
           !trim(std::string_view(line).substr(0, head.column - 1)).ends_with(']');
}

// Tutorials take `tensor[i]` for an element, which clang reports as a failed conversion or a missing operator.
bool takes_tensor_for_element(const std::vector<Message>& group) {
    const Message& head = group.front();
    if (source_line(head.place).value_or("").find('[') == kAbsent) return false;
    const bool is_read =
        (head.says("invalid operands to binary expression") || head.says("no viable conversion from") ||
         head.says("from incompatible type")) &&
        (head.says("LocalTensor<") || head.says("GlobalTensor<") || head.says("toprope::BinaryExpression<"));
    return is_read || (head.says("no viable overloaded '='") && std::ranges::any_of(group, [](const Message& one) {
                           return one.is_ours() && one.place.file.ends_with("/tensor.h");
                       }));
}

std::string remedy_for_call(const std::string& call, const Message& closest) {
    const bool is_copy = call.starts_with("DataCopy");
    if (closest.says("deduced conflicting types")) {
        const std::string_view types = std::string_view(closest.text).substr(closest.text.find('('));
        return fmt::format("the operands must have one type {}; {}", types,
                           is_copy ? "copy first, and then convert with Cast" : "convert a tensor with Cast");
    }
    if (closest.says("couldn't infer template argument 'T'"))
        return fmt::format("name the type, as in {}<float>()", call);
    if (closest.says("could not match 'LocalTensor' against 'GlobalTensor'") && !is_copy)
        return "calls compute on a LocalTensor; bring global memory into one with DataCopy";
    const std::string_view given = quoted_after(closest.text, "Tensor<T>' against ");
    if (given.ends_with('*')) return "a pointer is not a tensor; give it to a GlobalTensor with SetGlobalBuffer";
    if (!given.empty() && is_one_of(call, {"Add", "Mul", "Max", "Min"}))
        return fmt::format("for a tensor and a number, call {}s", call);
    if (!given.empty() && is_one_of(call, {"Sub", "Div"}))
        return call == "Sub" ? "to subtract a number, call Adds with its negative"
                             : "to divide by a number, call Muls with its reciprocal";
    return "";
}

std::string remedy_for(const std::vector<Message>& group) {
    const Message& head = group.front();
    if (adds_to_tensor(head)) return "to start at element i, write tensor[i]; to compute with a number, call Adds";
    if (takes_tensor_for_element(group)) {
        return "tensor[i] is the tensor from element i on; an element is tensor.GetValue(i), and "
               "tensor.SetValue(i, value) writes one";
    }
    if (head.says("invalid operands to binary expression") && head.says("Tensor<") &&
        !head.says(">' and 'LocalTensor<"))
        return "to compute with a tensor and a number, call Adds or Muls";
    if (head.says("cannot initialize a parameter of type '__gm__ PrimT<") && head.says("unsigned char *")) {
        const std::string_view type = quoted_after(head.text, "of type ");
        return fmt::format(
            "GM_ADDR points to bytes; cast it, as in ({})x",
            fmt::format("__gm__ {}*", type.substr(type.find('<') + 1, type.rfind('>') - type.find('<') - 1)));
    }
    if (group.size() < 2 || !group[1].is_ours() || !head.text.starts_with("no matching")) return "";
    return remedy_for_call(std::string(quoted_after(head.text, "call to ")), group[1]);
}

void replace_all(std::string& text, std::string_view old, std::string_view with) {
    for (size_t at = text.find(old); at != kAbsent; at = text.find(old, at + with.size()))
        text.replace(at, old.size(), with);
}

// The numbers are those of toprope/language/marked.h.
void call_types_by_their_names(std::string& text) {
    constexpr std::pair<std::string_view, std::string_view> kNames[] = {
        {" (aka '_Float16')", ""},  {"_Float16", "half"},      {"__global ", "__gm__ "},
        {"'__global'", "'__gm__'"}, {"__local ", "__ubuf__ "}, {"'__local'", "'__ubuf__'"}};
    for (const auto& [clangs, ours] : kNames) replace_all(text, clangs, ours);
    int number = 0;
    for (const char* space : {"__cbuf__", "__ca__", "__cb__", "__cc__", "__biasbuf__", "__fbuf__"}) {
        replace_all(text, fmt::format("__attribute__((address_space({})))", ++number), space);
        replace_all(text, fmt::format("address space '{}'", number), fmt::format("address space '{}'", space));
    }
}

// For each type in quotes, its address space or nothing. A type that another spells out counts as that one.
std::set<std::string_view> spaces_in(std::string_view text) {
    std::set<std::string_view> spaces;
    const std::vector<std::string_view> parts = split(text, '\'');
    for (size_t i = 1; i < parts.size(); i += 2) {
        if (parts[i].find_first_of("*&[") == kAbsent || (i + 1 < parts.size() && parts[i + 1] == " (aka ")) continue;
        const size_t at = parts[i].find("__");
        const std::string_view word = at == kAbsent ? "" : parts[i].substr(at, parts[i].find("__", at + 2) + 2 - at);
        spaces.insert(is_qualifier(word) ? word : "");
    }
    return spaces;
}

// clang refuses these by itself. Returns the remedy, or nothing for any other error.
std::string remedy_for_address_space(const std::vector<Message>& group) {
    const Message& head = group.front();
    if (head.says("__gm__ char") && head.says("'const char["))
        return "device code has strings only inside its functions; move it into one";
    const auto is_about_spaces = [](const Message& one) {
        return one.says("address space") || spaces_in(one.text).size() > 1;
    };
    if (!is_about_spaces(head) &&
        (group.size() < 2 || !group[1].text.starts_with("candidate") || !is_about_spaces(group[1])))
        return "";
    return head.says("multiple address spaces") || head.says("qualified with")
               ? "give one address space to what a pointer points to, as in __gm__ float* x"
               : "keep one qualifier, such as __gm__, in each type that the pointer passes through, casts included";
}

// The standard library's templates fail in many ways on data that has an address space, all for one call of the user's.
void blame_call_of_standard_library(std::vector<Message>& group) {
    const auto call = std::ranges::find_if(group, &Message::is_users);
    if (group.front().label != "error" || call == group.end() || !call->says("specialization 'std::") ||
        !(call->says("__gm__") || call->says("__ubuf__")))
        return;
    group = {{call->place, call->column, "error",
              fmt::format("the standard library cannot work on data in an address space [-W{}]",
                          name_of(Rule::AddressSpace))},
             note("copy the values to local variables first, or use the calls on tensors")};
}

}  // namespace

void explain_invention(std::vector<Message>& group) {
    Message& head = group.front();
    std::vector<std::string_view> names{quoted_after(head.text, "unknown target CPU "),
                                        quoted_after(head.text, "call to function ")};
    if (head.text.find("file not found") != kAbsent) names.push_back(quoted_after(head.text, ""));
    // A member that the user's own class lacks is the user's slip, whatever its name.
    const std::string_view owner = quoted_after(head.text, " in ");
    if (owner.empty() || owner.starts_with("ge::")) {
        for (const std::string_view lead : kMissingNameLeads) names.push_back(quoted_after(head.text, lead));
    }
    for (const std::string_view name : names) {
        const std::optional<std::string_view> remedy = real_counterpart(name);
        if (!remedy) continue;
        head.text = fmt::format("{}'{}' is not part of Ascend C or CANN: {}", head.label.empty() ? "error: " : "", name,
                                *remedy);
        group.resize(1);
        return;
    }
}

void explain(std::vector<Message>& group, const Tokens& compiled) {
    for (Message& message : group) call_types_by_their_names(message.text);
    blame_call_of_standard_library(group);
    if (group.front().label != "error" || !group.front().is_users() || group.front().says("[-Wascendc-")) return;
    std::string remedy = remedy_for_address_space(group);
    if (remedy.empty())
        remedy = remedy_for(group);
    else
        group.front().text += fmt::format(" [-W{}]", name_of(Rule::AddressSpace));
    // The form that only an address can choose.
    std::erase_if(group, [](const Message& one) { return one.is_ours() && one.says("argument 'ToBeDeduced'"); });
    const std::string forms = forms_of(group, compiled);
    // Why the closest candidate does not fit is kept where no remedy says it. A count of arguments shows in the forms.
    const auto closest = std::ranges::find_if(group, &Message::is_ours);
    std::string reason;
    if (remedy.empty() && closest != group.end() && closest->text.starts_with("candidate") && closest->says(": ") &&
        !closest->says("toprope::Site") && !(closest->says(": requires ") && closest->says("provided")))
        reason = "in the closest form, " + closest->text.substr(closest->text.find(": ") + 2);
    std::erase_if(group, [](const Message& one) {
        return one.is_ours() || one.text.starts_with("in instantiation of function template specialization 'toprope::");
    });
    for (const std::string& text : {remedy, forms, reason}) {
        if (!text.empty()) group.push_back(note(text));
    }
}

}  // namespace toprope::compiler
