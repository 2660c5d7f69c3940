// What `msprof op PROGRAM` writes: for one launch, a row for each core.
#include <fmt/format.h>
#include <fnmatch.h>

#include <cmath>

#include "base/chip.h"
#include "base/exit_status.h"
#include "base/text.h"
#include "cli/msprof/table.h"
#include "cli/msprof/tables.h"

namespace toprope::cli {
namespace {

using nlohmann::json;

constexpr const char* kNoFigure = "NA";

// Each table's columns after block_id and sub_block_id.
constexpr std::pair<const char*, const char*> kCoreTables[] = {
    {"PipeUtilization",
     "aic_time(us) aic_total_cycles aic_cube_time(us) aic_cube_ratio aic_scalar_time(us) aic_scalar_ratio "
     "aic_mte1_time(us) aic_mte1_ratio aic_mte2_time(us) aic_mte2_ratio aic_mte3_time(us) aic_mte3_ratio "
     "aic_mte3_active_bw(GB/s) aic_fixpipe_time(us) aic_fixpipe_ratio aic_fixpipe_active_bw(GB/s) aic_icache_miss_rate "
     "aiv_time(us) aiv_total_cycles aiv_vec_time(us) aiv_vec_ratio aiv_scalar_time(us) aiv_scalar_ratio "
     "aiv_mte2_time(us) aiv_mte2_ratio aiv_mte2_active_bw(GB/s) aiv_mte3_time(us) aiv_mte3_ratio "
     "aiv_mte3_active_bw(GB/s) aiv_icache_miss_rate aic_mte1_active_bw(GB/s) aic_mte2_active_bw(GB/s)"},
    {"ArithmeticUtilization",
     "aic_time(us) aic_total_cycles aic_cube_ratio aic_cube_fp16_ratio aic_cube_int8_ratio aic_cube_fops "
     "aic_cube_total_instr_number aic_cube_fp_instr_number aic_cube_int_instr_number aiv_time(us) aiv_total_cycles "
     "aiv_vec_ratio aiv_vec_fp32_ratio aiv_vec_fp16_ratio aiv_vec_int32_ratio aiv_vec_int16_ratio aiv_vec_misc_ratio "
     "aiv_vec_fops"},
    {"L2Cache",
     "aic_time(us) aic_total_cycles aic_write_cache_hit aic_write_cache_miss_allocate aic_r0_read_cache_hit "
     "aic_r0_read_cache_miss_allocate aic_r1_read_cache_hit aic_r1_read_cache_miss_allocate aic_write_hit_rate(%) "
     "aic_read_hit_rate(%) aic_total_hit_rate(%) aiv_time(us) aiv_total_cycles aiv_write_cache_hit "
     "aiv_write_cache_miss_allocate aiv_r0_read_cache_hit aiv_r0_read_cache_miss_allocate aiv_r1_read_cache_hit "
     "aiv_r1_read_cache_miss_allocate aiv_write_hit_rate(%) aiv_read_hit_rate(%) aiv_total_hit_rate(%)"},
    {"Memory",
     "aic_time(us) aic_total_cycles aic_l1_read_bw(GB/s) aic_l1_write_bw(GB/s) aic_main_mem_read_bw(GB/s) "
     "aic_main_mem_write_bw(GB/s) aic_mte1_instructions aic_mte1_ratio aic_mte2_instructions aic_mte2_ratio "
     "aic_mte3_instructions aic_mte3_ratio aiv_time(us) aiv_total_cycles aiv_ub_to_gm_bw(GB/s) aiv_gm_to_ub_bw(GB/s) "
     "aiv_main_mem_read_bw(GB/s) aiv_main_mem_write_bw(GB/s) aiv_mte2_instructions aiv_mte2_ratio "
     "aiv_mte3_instructions aiv_mte3_ratio read_main_memory_datas(KB) write_main_memory_datas(KB) GM_to_L1_datas(KB) "
     "GM_to_L1_bw_usage_rate(%) L1_to_GM_datas(KB)(estimate) L1_to_GM_bw_usage_rate(%)(estimate) L0C_to_L1_datas(KB) "
     "L0C_to_L1_bw_usage_rate(%) L0C_to_GM_datas(KB) L0C_to_GM_bw_usage_rate(%) GM_to_UB_datas(KB) "
     "GM_to_UB_bw_usage_rate(%) UB_to_GM_datas(KB) UB_to_GM_bw_usage_rate(%)"},
    {"MemoryL0",
     "aic_time(us) aic_total_cycles aic_l0a_read_bw(GB/s) aic_l0a_write_bw(GB/s) aic_l0b_read_bw(GB/s) "
     "aic_l0b_write_bw(GB/s) aic_l0c_read_bw_cube(GB/s) aic_l0c_write_bw_cube(GB/s) aiv_time(us) aiv_total_cycles"},
    {"MemoryUB",
     "aic_time(us) aic_total_cycles aiv_time(us) aiv_total_cycles aiv_ub_read_bw_vector(GB/s) "
     "aiv_ub_write_bw_vector(GB/s) aiv_ub_read_bw_scalar(GB/s) aiv_ub_write_bw_scalar(GB/s)"},
    {"ResourceConflictRatio",
     "aic_time(us) aic_total_cycles aic_cube_wait_ratio aic_mte1_wait_ratio aic_mte2_wait_ratio aic_mte3_wait_ratio "
     "aiv_time(us) aiv_total_cycles aiv_vec_total_cflt_ratio aiv_vec_bankgroup_cflt_ratio aiv_vec_bank_cflt_ratio "
     "aiv_vec_resc_cflt_ratio aiv_vec_mte_cflt_ratio aiv_vec_wait_ratio aiv_mte1_wait_ratio aiv_mte2_wait_ratio "
     "aiv_mte3_wait_ratio"},
};

std::string six_places(double value) { return fmt::format("{:.6f}", value); }

// The columns that the model has a figure for.
std::map<std::string, std::string, std::less<>> figures_of(const json& core, const Chip& chip) {
    const bool is_cube = core["is_cube"];
    const std::string prefix = is_cube ? "aic_" : "aiv_";
    const double time_us = core["time_us"];
    const auto per = [](double amount, double whole) { return six_places(whole > 0 ? amount / whole : 0); };
    const auto of_pipe = [&](const char* pipe, const char* what) { return core["pipes"][pipe][what].get<double>(); };
    const auto gigabytes = [&](const char* pipe) { return of_pipe(pipe, "global_bytes") * 1e6 / (1U << 30U); };
    const auto kilobytes = [&](double bytes) { return six_places(bytes / 1024); };
    std::map<std::string, std::string, std::less<>> figures{
        {prefix + "time(us)", six_places(time_us)},
        {prefix + "total_cycles", std::to_string(std::llround(time_us * chip.clock_mhz))},
        {prefix + "read_hit_rate(%)", six_places(100 * core["l2_hit_rate"].get<double>())},
        {prefix + "main_mem_read_bw(GB/s)", per(gigabytes("MTE2"), time_us)},
        {prefix + "main_mem_write_bw(GB/s)", per(gigabytes("MTE3") + gigabytes("FIX"), time_us)},
        {"read_main_memory_datas(KB)", kilobytes(of_pipe("MTE2", "global_bytes"))},
        {"write_main_memory_datas(KB)", kilobytes(of_pipe("MTE3", "global_bytes") + of_pipe("FIX", "global_bytes"))},
        {is_cube ? "GM_to_L1_datas(KB)" : "GM_to_UB_datas(KB)", kilobytes(of_pipe("MTE2", "global_bytes"))},
        {is_cube ? "L0C_to_GM_datas(KB)" : "UB_to_GM_datas(KB)",
         kilobytes(of_pipe(is_cube ? "FIX" : "MTE3", "global_bytes"))}};
    for (const auto& [name, pipe] : {std::pair{"cube", "M"},
                                     {"vec", "V"},
                                     {"scalar", "S"},
                                     {"mte1", "MTE1"},
                                     {"mte2", "MTE2"},
                                     {"mte3", "MTE3"},
                                     {"fixpipe", "FIX"}}) {
        figures[prefix + name + "_time(us)"] = six_places(of_pipe(pipe, "busy_us"));
        figures[prefix + name + "_ratio"] = per(of_pipe(pipe, "busy_us"), time_us);
        figures[prefix + name + "_instructions"] = core["pipes"][pipe]["calls"].dump();
        if (gigabytes(pipe) > 0)
            figures[prefix + name + "_active_bw(GB/s)"] = per(gigabytes(pipe), of_pipe(pipe, "busy_us"));
    }
    if (is_cube) {
        figures["aic_cube_total_instr_number"] = figures["aic_cube_instructions"];
    } else {
        figures["aiv_vec_fops"] = std::to_string(std::llround(core["vector_operations"].get<double>()));
        figures["aiv_gm_to_ub_bw(GB/s)"] = figures["aiv_main_mem_read_bw(GB/s)"];
        figures["aiv_ub_to_gm_bw(GB/s)"] = figures["aiv_main_mem_write_bw(GB/s)"];
    }
    return figures;
}

std::vector<Row> core_rows(const json& launch, const char* columns) {
    const Chip& chip = chip_named(launch["chip"].get<std::string>());
    std::vector<Row> rows;
    for (const json& core : launch["core_usage"]) {
        const auto figures = figures_of(core, chip);
        // In a mixed block, member 0 is the cube core.
        const int vector_index = std::max(0, core["member"].get<int>() - 1);
        Row& row = rows.emplace_back(
            Row{{"block_id", core["block"].dump()},
                {"sub_block_id", core["is_cube"] == true ? "cube0" : fmt::format("vector{}", vector_index)}});
        for (const std::string_view column : split(columns, ' ')) {
            const auto figure = figures.find(column);
            row.emplace_back(column, figure != figures.end() ? figure->second : kNoFigure);
        }
        row.emplace_back("Source", kPredicted);  // where the vendor's rows end in an empty cell
    }
    return rows;
}

Row basic_row(const json& launch) {
    const std::string clock = fmt::to_string(chip_named(launch["chip"].get<std::string>()).clock_mhz);
    const bool is_mixed = launch["cube_cores"] != 0 && launch["vector_cores"] != 0;
    return {{"Op Name", as_text_cell(launch["kernel"])},
            {"Op Type", is_mixed                    ? "mix"
                        : launch["cube_cores"] != 0 ? "cube"
                                                    : "vector"},
            {"Task Duration(us)", six_places(launch["predicted_us"])},
            {"Block Dim", launch["blocks"].dump()},
            {"Mix Block Dim", is_mixed ? launch["vector_cores"].dump() : kNoFigure},
            {"Device Id", "0"},
            {"Pid", kNoFigure},
            {"Current Freq", clock},
            {"Rated Freq", clock},
            {"Source", kPredicted}};
}

std::vector<const json*> chosen_from(const std::vector<const json*>& launches, const LaunchChoice& choice) {
    std::vector<const json*> chosen;
    for (size_t index = choice.skipped; index < launches.size() && chosen.size() < choice.count; ++index) {
        const auto fits = [&](std::string_view name) {
            return fnmatch(fmt::format("{}*", name).c_str(), (*launches[index])["kernel"].get<std::string>().c_str(),
                           0) == 0;
        };
        if (choice.names.empty() || std::ranges::any_of(split(choice.names, '|'), fits))
            chosen.push_back(launches[index]);
    }
    if (chosen.empty()) {
        throw Failure(
            kExitUsage,
            fmt::format("--kernel-name and --launch-skip-before-match leave none of the {} launches", launches.size()));
    }
    return chosen;
}

std::string folder_name_of(std::string kernel) {
    constexpr size_t kLongest = 200;
    std::ranges::replace_if(kernel, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return kernel.substr(0, kLongest);
}

}  // namespace

TableFiles operator_tables(const std::vector<const json*>& launches, const LaunchChoice& choice,
                           const std::string& stamp) {
    const std::vector<const json*> chosen = chosen_from(launches, choice);
    TableFiles files;
    std::map<std::string, size_t> counts;
    for (const json* launch : chosen) {
        const std::string kernel = folder_name_of((*launch)["kernel"]);
        const size_t number_in_kernel = counts[kernel]++;
        const auto path = [&](const char* table) {
            return chosen.size() == 1 ? fmt::format("{}.csv", table)
                                      : fmt::format("{}/{}/{}_{}.csv", kernel, number_in_kernel, table, stamp);
        };
        const Row basic = basic_row(*launch);
        for (const auto& [column, value] : basic) fmt::print("\t{}: {}\n", column, value);
        files[path("OpBasicInfo")] = to_csv({basic});
        if (!launch->contains("core_usage")) {
            fmt::print(stderr,
                       "toprope: warning: {} came after too many different launches to have its cores' tables\n",
                       kernel);
            continue;
        }
        for (const auto& [table, columns] : kCoreTables) files[path(table)] = to_csv(core_rows(*launch, columns));
    }
    return files;
}

}  // namespace toprope::cli
