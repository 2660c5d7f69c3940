#include "compiler/explanations.h"

#include <fmt/format.h>

#include "base/text.h"
#include "compiler/invented_names.h"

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
    if (head.says("cannot initialize a parameter of type 'PrimT<") && head.says("unsigned char *")) {
        const std::string_view type = quoted_after(head.text, "of type ");
        return fmt::format(
            "GM_ADDR points to bytes; cast it, as in ({})x",
            fmt::format("__gm__ {}*", type.substr(type.find('<') + 1, type.rfind('>') - type.find('<') - 1)));
    }
    if (group.size() < 2 || !group[1].is_ours() || !head.text.starts_with("no matching")) return "";
    return remedy_for_call(std::string(quoted_after(head.text, "call to ")), group[1]);
}

void call_half_by_its_name(std::string& text) {
    for (size_t at = text.find("_Float16"); at != kAbsent; at = text.find("_Float16", at)) {
        constexpr std::string_view kAlias = " (aka '_Float16')";
        const size_t lead = kAlias.find('_');
        if (at >= lead && text.compare(at - lead, kAlias.size(), kAlias) == 0)
            text.erase(at -= lead, kAlias.size());
        else
            text.replace(at, std::string_view("_Float16").size(), "half");
    }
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
    if (group.front().label != "error" || !group.front().is_users()) return;
    const std::string remedy = remedy_for(group);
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
    for (Message& message : group) call_half_by_its_name(message.text);
}

}  // namespace toprope::compiler
