// atc's JSON descriptions, and the .om files made from them.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cctype>
#include <cstring>

#include "base/exit_status.h"
#include "base/input.h"
#include "base/outputs.h"
#include "base/text.h"
#include "operator_engine/graph/model.h"
#include "runtime/context.h"

namespace toprope::graph {
namespace {

constexpr std::string_view kMagic = "TOPROPEM";
constexpr std::string_view kVendorMagic = "IMOD";
constexpr uint64_t kVersion = 1;

struct Header {
    char magic[kMagic.size()];
    uint64_t version;
    uint64_t body_bytes;
    uint64_t checksum;
};
static_assert(std::endian::native == std::endian::little);

// A value in a description, which knows where it is.
struct Field {
    const Json& json;
    std::string path;

    [[noreturn]] void reject(std::string_view expected) const {
        refuse(ACL_ERROR_FILE_ATTR_INVALID, "{} is {}, and must be {}", path, text_of(json), expected);
    }
    bool has(const char* key) const { return json.contains(key); }
    Field operator[](const char* key) const {
        if (!json.is_object()) reject("an object");
        if (!has(key)) refuse(ACL_ERROR_FILE_MISSING_ATTR, "{} has no \"{}\"", path, key);
        return {json[key], path + '.' + key};
    }
    std::vector<Field> items() const {
        if (!json.is_array()) reject("a list");
        std::vector<Field> fields;
        fields.reserve(json.size());
        for (const Json& item : json) fields.push_back({item, fmt::format("{}[{}]", path, fields.size())});
        return fields;
    }
    std::vector<Field> items_of(const char* key) const {
        return has(key) ? (*this)[key].items() : std::vector<Field>();
    }
    std::string text() const {
        if (!json.is_string()) reject("a string");
        return json.get<std::string>();
    }
    int64_t integer() const {
        if (!json.is_number_integer()) reject("an integer");
        return json.get<int64_t>();
    }
    Dims integers() const {
        Dims values;
        for (const Field& item : items()) values.push_back(item.integer());
        return values;
    }
};

ge::DataType type_in(const Field& field) {
    static const std::map<std::string, std::string> kSynonyms = {{"float32", "float"}, {"fp32", "float"},
                                                                 {"fp16", "float16"},  {"half", "float16"},
                                                                 {"bfloat16", "bf16"}, {"float64", "double"}};
    std::string name = lower_case(field.text());
    if (name.starts_with("dt_")) name.erase(0, std::strlen("dt_"));
    if (kSynonyms.contains(name)) name = kSynonyms.at(name);
    for (int32_t number = 0; number < ge::DT_MAX; ++number) {
        const auto type = static_cast<ge::DataType>(number);
        if (lower_case(type_name(type)) == "dt_" + name) return name == "undefined" ? ge::DT_UNDEFINED : type;
    }
    field.reject("a type, such as \"float16\", \"float\" or \"int32\"");
}

ge::Format format_in(const Field& field) {
    for (int32_t number = 0; number < ge::FORMAT_END; ++number) {
        const auto format = static_cast<ge::Format>(number);
        if (lower_case(format_name(format)) == lower_case(field.text())) return format;
    }
    field.reject("a format, such as \"ND\" or \"NCHW\"");
}

std::string constant_in(const Field& field, ge::DataType type) {
    std::string bytes;
    for (const Field& item : field.items()) {
        if (!item.json.is_number() && !item.json.is_boolean()) item.reject("a number");
        const auto number = item.json.is_number_integer()
                                ? operators::Scalar::of(ge::DT_INT64, item.integer())
                                : operators::Scalar::of(ge::DT_DOUBLE, operators::number_in(item.json));
        bytes += at(field.path, [&] { return number.converted(type).bytes; });
    }
    return bytes;
}

TensorSpec spec_in(const Field& field) {
    TensorSpec spec{type_in(field["type"])};
    if (spec.is_absent()) return spec;
    spec.format = format_in(field["format"]);
    spec.shape.dims = field["shape"].integers();
    for (const Field& range : field.items_of("shape_range")) {
        const Dims ends = range.integers();
        if (ends.size() != 2) range.reject("a pair: the least size, and the most or -1");
        spec.shape.ranges.emplace_back(ends[0], ends[1]);
    }
    at(field.path, [&] { spec.shape.check(); });
    if (field.has("origin_shape") && field["origin_shape"].integers() != spec.shape.dims)
        refuse(ACL_ERROR_FEATURE_UNSUPPORTED, "{}: an origin_shape other than the shape is not implemented yet",
               field.path);
    for (const char* key : {"dynamic_input", "dynamic_output"}) {
        if (field.has(key)) spec.list = field[key].text();
    }
    if (field.has("is_const") && field["is_const"].json == true)
        spec.constant = constant_in(field["const_value"], spec.type);
    return spec;
}

Json value_in(const Field& field, std::string_view kind) {
    constexpr std::string_view kList = "list_";
    if (kind.starts_with(kList)) {
        Json values = Json::array();
        for (const Field& item : field.items()) values.push_back(value_in(item, kind.substr(kList.size())));
        return values;
    }
    if (kind == "int") return field.integer();
    if (kind == "string") return field.text();
    if (kind == "data_type") return type_in(field);
    if (kind == "bool" && !field.json.is_boolean()) field.reject("true or false");
    if (kind == "float" && !field.json.is_number() && !field.json.is_string()) field.reject("a number");
    return field.json;
}

Signature signature_in(const Field& entry) {
    Signature signature{entry["op"].text()};
    for (const Field& input : entry.items_of("input_desc")) signature.inputs.push_back(spec_in(input));
    for (const Field& output : entry.items_of("output_desc")) signature.outputs.push_back(spec_in(output));
    for (const Field& attribute : entry.items_of("attr")) {
        const std::string kind = attribute["type"].text();
        constexpr std::string_view kKinds[] = {"bool",      "int",      "float",      "string",      "data_type",
                                               "list_bool", "list_int", "list_float", "list_string", "list_list_int"};
        if (!is_one_of(kind, kKinds)) attribute["type"].reject(fmt::format("one of {}", fmt::join(kKinds, ", ")));
        signature.attributes[attribute["name"].text()] = value_in(attribute["value"], kind);
    }
    return signature;
}

std::string file_name(const Field& entry, const Signature& model, size_t index) {
    constexpr size_t kMostLetters = 200;
    std::string name = fmt::format("{}_{}", index, model.type);
    for (const auto* side : {&model.inputs, &model.outputs}) {
        for (const TensorSpec& spec : *side) {
            name += fmt::format("_{}_{}", static_cast<int>(spec.type), static_cast<int>(spec.format));
            for (const int64_t dim : spec.shape.dims) name += fmt::format("_{}", dim);
        }
    }
    if (entry.has("name")) name = entry["name"].text();
    if (name.empty() || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
        entry[entry.has("name") ? "name" : "op"].reject("usable as the name of a file");
    return name.substr(0, kMostLetters) + ".om";
}

std::string model_bytes(const Json& entry) {
    const std::string body =
        text_of({{"toprope", TOPROPE_VERSION}, {"chip", runtime::current_device().chip.name}, {"operator", entry}});
    Header header{{}, kVersion, body.size(), XXH3_64bits(body.data(), body.size())};
    std::ranges::copy(kMagic, header.magic);
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

// The files, by name. Nothing is written until every entry has passed.
std::map<std::string, std::string> compile(const std::string& text) {
    if (const auto excess = excess_in_json(text)) refuse(ACL_ERROR_PARSE_FILE, "it {}", *excess);
    Json json;
    try {
        json = Json::parse(text);
    } catch (const Json::exception& error) {
        refuse(ACL_ERROR_PARSE_FILE, "{}", json_fault(error));
    }
    if (!json.is_array() || json.empty()) refuse(ACL_ERROR_PARSE_FILE, "it must hold a list of one or more operators");
    std::map<std::string, std::string> files;
    for (const Field& entry : Field{json, ""}.items()) {
        if (entry.has("compile_flag") && !entry.has("op")) continue;
        const Signature model = signature_in(entry);
        at(entry.path, [&] { check_model(model); });
        if (!files.try_emplace(file_name(entry, model, files.size()), model_bytes(entry.json)).second)
            refuse(ACL_ERROR_FILE_ATTR_INVALID, "{}.name is that of an earlier entry", entry.path);
    }
    return files;
}

}  // namespace

Signature read_model(std::string_view bytes, const std::string& origin) {
    const auto reject = [&](aclError status, const std::string& cause) {
        refuse(status, "{} {}; make it again with toprope's atc --singleop", origin, cause);
    };
    if (bytes.starts_with(kVendorMagic))
        reject(ACL_ERROR_PARSE_MODEL, "is in the vendor's format, which holds code for a real chip");
    if (!bytes.starts_with(kMagic.substr(0, bytes.size()))) reject(ACL_ERROR_PARSE_MODEL, "is not a model");
    Header header{};
    if (bytes.size() < sizeof header) reject(ACL_ERROR_MODEL_SIZE_INVALID, "is truncated");
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.version == 0 || header.version > kVersion) {
        reject(ACL_ERROR_PARSE_MODEL,
               fmt::format("has format version {}, and this toprope reads up to {}", header.version, kVersion));
    }
    const std::string_view body = bytes.substr(sizeof header);
    if (body.size() != header.body_bytes) {
        reject(ACL_ERROR_MODEL_SIZE_INVALID,
               fmt::format("is truncated or damaged: its body has {} bytes, not {}", body.size(), header.body_bytes));
    }
    if (XXH3_64bits(body.data(), body.size()) != header.checksum)
        reject(ACL_ERROR_PARSE_MODEL, "is damaged: its checksum differs");
    if (const auto excess = excess_in_json(body)) reject(ACL_ERROR_PARSE_MODEL, *excess);
    const Json json = Json::parse(body, nullptr, false);
    const Field root{json, origin};
    Signature model = signature_in(root["operator"]);
    model.chip = root["chip"].text();
    model.origin = origin;
    return model;
}

}  // namespace toprope::graph

aclError topropeCompileSingleOperators(const char* description, const char* folder) {
    using namespace toprope;
    return runtime::acl_call(__func__, [&] {
        const std::string path = &runtime::required(description, "description");
        const fs::path out = fs::absolute(&runtime::required(folder, "folder"));
        std::string text;
        try {
            text = read_text_input(path);
        } catch (const Failure& failure) {
            runtime::refuse(ACL_ERROR_INVALID_FILE, "{}", failure.what());
        }
        const auto files = graph::at(path, [&] { return graph::compile(text); });
        try {
            // A model for a real chip, for one, could not be made again.
            for (const auto& [name, bytes] : files) check_output(out / name, Output::Model, "--output");
            for (const auto& [name, bytes] : files) write_file(out / name, bytes);
        } catch (const Failure& failure) {
            runtime::refuse(ACL_ERROR_WRITE_FILE, "{}", failure.what());
        }
    });
}
