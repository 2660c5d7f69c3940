#include "compiler/plugin/code/pipeline.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

namespace toprope::compiler::plugin {
namespace {

struct Step : llvm::PassInfoMixin<Step> {
    explicit Step(std::function<void(llvm::Module&)> given) : change(std::move(given)) {}

    llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) const {
        change(module);
        return llvm::PreservedAnalyses::none();
    }
    static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming): LLVM's name

    std::function<void(llvm::Module&)> change;
};

}  // namespace

std::function<void(llvm::PassBuilder&)> passes_for(std::shared_ptr<const Linkage> linkage, const Settings& settings) {
    return [linkage = std::move(linkage), settings](llvm::PassBuilder& builder) {
        builder.registerPipelineStartEPCallback(
            [=](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
                passes.addPass(Step([=](llvm::Module& module) { link_sides(module, *linkage, settings); }));
                // At -O0 too: what is left of the other side's code names functions that this side does not define.
                passes.addPass(llvm::GlobalDCEPass());
                passes.addPass(Step([=](llvm::Module& module) { place_hooks(module, settings.hooks); }));
                passes.addPass(llvm::GlobalDCEPass());
            });
    };
}

}  // namespace toprope::compiler::plugin
