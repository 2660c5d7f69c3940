#include "operator_engine/definitions/template_keys.h"

#include <fmt/format.h>

#include <map>

#include "base/exit_status.h"
#include "base/text.h"
#include "toprope/operator/template_constants.h"

namespace toprope::operators {
namespace {

using Item = TemplateKeys::Item;

[[noreturn]] void fail(const std::string& cause) { throw Failure(kExitCompileError, "ASCENDC_TPL: " + cause); }

uint64_t literal(const std::string& word) {
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    char* end = nullptr;
    const uint64_t value = std::strtoull(word.c_str(), &end, 0);
    if (end == word.c_str() || std::string_view(end).find_first_not_of("uUlL") != std::string_view::npos)
        fail(fmt::format("'{}' is not a number; write a literal or a macro", word));
    return value;
}

std::vector<uint64_t> expand_ranges(const std::vector<uint64_t>& given) {
    const bool is_list = given.front() == ASCENDC_TPL_UI_LIST;
    if (!is_list && (given.size() < 2 || given.size() < 2 + 2 * given[1])) fail("a range lacks its start or its end");
    const size_t ranges_end = is_list ? 1 : 2 + 2 * given[1];
    std::vector<uint64_t> values;
    for (size_t i = 2; i < ranges_end; i += 2) {
        for (uint64_t value = given[i]; value <= given[i + 1]; ++value) values.push_back(value);
    }
    values.insert(values.end(), given.begin() + static_cast<ptrdiff_t>(ranges_end), given.end());
    return values;
}

// Each is "[kind bits value, value]".
std::vector<Item> read_items(std::string_view text) {
    std::vector<Item> items;
    for (size_t open = text.find('['); open != std::string_view::npos; open = text.find('[', open + 1)) {
        std::string inside(text.substr(open + 1, text.find(']', open) - open - 1));
        std::ranges::replace_if(inside, [](char c) { return c == ',' || c == '(' || c == ')'; }, ' ');
        std::vector<std::string_view> words = split(inside, ' ');
        std::erase(words, "");
        if (words.size() < 3) fail("a parameter has no values");
        Item& item = items.emplace_back(Item{std::string(words[0]), literal(std::string(words[1])), {}});
        for (const std::string_view word : std::span(words).subspan(2))
            item.values.push_back(literal(std::string(word)));
        if (item.kind == "uint") item.values = expand_ranges(item.values);
    }
    return items;
}

bool follows_tensor(const Item& item) {
    return is_one_of(item.kind, {"type", "format"}) && item.values.front() >= TemplateKeys::kFirstInput;
}

}  // namespace

TemplateKeys::TemplateKeys(std::string_view declaration, std::string_view selections)
    : parameters_(read_items(declaration)) {
    for (const std::string_view text : split(selections, ';')) {
        std::vector<Item> items = read_items(text);
        if (items.empty()) continue;
        const auto shape = std::ranges::find(items, "shape", &Item::kind);
        kernel_types_.push_back(shape != items.end() ? static_cast<int>(shape->values.front()) : -1);
        std::erase_if(items, [](const Item& item) { return is_one_of(item.kind, {"shape", "deterministic"}); });
        if (items.size() != parameters_.size())
            fail(fmt::format("a selection has {} parameters, and {} are declared", items.size(), parameters_.size()));
        selections_.push_back(std::move(items));
    }
}

// Documented: the parameters' bits in order. Assumed: the first is lowest, and a UINT is its position in its
// declaration.
uint64_t TemplateKeys::pack(std::span<const uint64_t> values) const {
    uint64_t key = 0;
    uint64_t shift = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        const Item& parameter = parameters_[i];
        const auto found = std::ranges::find(parameter.values, values[i]);
        if (found == parameter.values.end() && !follows_tensor(parameter))
            fail(fmt::format("{} is not a declared value of parameter {}", values[i], i + 1));
        const uint64_t field = parameter.kind == "uint" ? found - parameter.values.begin()
                               : values[i] >= kFirstInput && follows_tensor(parameter) ? 0
                                                                                       : values[i];
        if (shift + parameter.bits > 64 || (parameter.bits < 64 && field >> parameter.bits != 0))
            fail(fmt::format("the value {} of parameter {} does not fit its {} bits of a 64-bit key", values[i], i + 1,
                             parameter.bits));
        key |= field << shift;
        shift += parameter.bits;
    }
    return key;
}

uint64_t TemplateKeys::encode(std::span<const uint64_t> values) const {
    if (values.size() != parameters_.size())
        fail(fmt::format("{} values are given for {} parameters", values.size(), parameters_.size()));
    for (const std::vector<Item>& selection : selections_) {
        std::vector<uint64_t> chosen;
        for (size_t i = 0; i < values.size(); ++i) {
            if (follows_tensor(selection[i]))
                chosen.push_back(selection[i].values.front());
            else if (std::ranges::find(selection[i].values, values[i]) != selection[i].values.end())
                chosen.push_back(values[i]);
        }
        if (chosen.size() == values.size()) return pack(chosen);
    }
    fail(fmt::format("no ASCENDC_TPL_ARGS_SEL covers the values ({})", fmt::join(values, ", ")));
}

std::vector<TemplateKeys::Instance> TemplateKeys::instances() const {
    std::map<uint64_t, Instance> by_key;
    for (size_t s = 0; s < selections_.size(); ++s) {
        size_t count = 1;
        for (const Item& item : selections_[s]) count *= item.values.size();
        for (size_t n = 0; n < count; ++n) {
            Instance instance{0, {}, kernel_types_[s]};
            size_t rest = n;
            for (const Item& item : selections_[s]) {
                instance.values.push_back(item.values[rest % item.values.size()]);
                if (item.kind == "cores") instance.kernel_type = static_cast<int>(instance.values.back());
                rest /= item.values.size();
            }
            instance.key = pack(instance.values);
            by_key.emplace(instance.key, instance);
        }
    }
    std::vector<Instance> all;
    all.reserve(by_key.size());
    for (auto& [key, instance] : by_key) all.push_back(std::move(instance));
    return all;
}

}  // namespace toprope::operators
