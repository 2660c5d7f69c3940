#include "compiler/plugin/reference/constraints.h"

#include <llvm/ADT/StringExtras.h>

#include "compiler/plugin/reference/condition.h"
#include "compiler/plugin/reference/table.h"

namespace toprope::compiler::plugin {
namespace {

class ConstraintTests {
public:
    ConstraintTests(const Program& program, clang::FunctionDecl& function)
        : program_(program), function_(function), nodes_(program.ast(), function.getBody()->getBeginLoc()) {}

    void add(const Entry& entry) {
        const llvm::StringRef header = program_.file_of(function_).rsplit("/include/").second;
        if (entry.is_member != llvm::isa<clang::CXXMethodDecl>(function_) ||
            llvm::none_of(entry.headers, [&](const std::string& start) { return header.starts_with(start); }))
            return;
        const Condition when(nodes_, function_, entry.when.empty() ? "1" : llvm::StringRef(entry.when));
        for (const Constraint& constraint : entry.constraints) {
            const Condition holds(nodes_, function_, constraint.condition);
            if (when.is_malformed() || holds.is_malformed())
                llvm::report_fatal_error(llvm::Twine(constraint.place) + ": the condition is malformed", false);
            if (when.expression() == nullptr || holds.expression() == nullptr) continue;
            clang::Expr* const is_broken =
                nodes_.binary(clang::BO_LAnd, when.expression(), nodes_.negation(holds.expression()));
            if (constant_integer(*is_broken, program_.ast()) != 0U)
                tests_.push_back(nodes_.only_if(is_broken, report(entry, constraint, holds)));
        }
    }

    void put_first() {
        if (tests_.empty()) return;
        clang::Expr* const is_checked = nodes_.widened(nodes_.call("toprope_has_hooks", {}));
        function_.setBody(nodes_.block({nodes_.only_if(is_checked, nodes_.block(tests_)), function_.getBody()}));
    }

private:
    clang::Expr* part_of_site(llvm::StringRef part) const {
        clang::Expr* const found = nodes_.member(operand_named(nodes_, function_, "Site").object, part);
        return found != nullptr ? nodes_.number(found) : nodes_.literal(0);
    }

    clang::Expr* report(const Entry& entry, const Constraint& constraint, const Condition& holds) const {
        llvm::SmallVector<llvm::StringRef> names;
        llvm::SmallVector<clang::Expr*> values;
        for (const auto& [name, value] : holds.shown()) {
            names.push_back(name);
            values.push_back(value);
        }
        llvm::SmallVector<clang::Expr*> arguments{nodes_.text(function_.getNameAsString() + " " + constraint.says),
                                                  nodes_.text(constraint.remedy),
                                                  nodes_.literal(constraint.is_mild ? 1 : 0),
                                                  nodes_.literal(static_cast<int64_t>(entry.cores)),
                                                  part_of_site("file_"),
                                                  part_of_site("line_"),
                                                  nodes_.text(llvm::join(names, "\n"))};
        arguments.append(values);
        return nodes_.call("toprope_break_constraint", arguments);
    }

    const Program& program_;
    clang::FunctionDecl& function_;
    Nodes nodes_;
    llvm::SmallVector<clang::Stmt*> tests_;
};

}  // namespace

void add_constraint_tests(const Program& program, CallGraph& graph, const Functions& defined) {
    Functions named;
    for (const clang::FunctionDecl* function : graph.reachable_from(defined)) {
        if (!program.is_users(*function)) continue;
        for (const CallGraph::Edge& edge : graph.edges_of(*function)) {
            if (edge.callee->doesThisDeclarationHaveABody() && !edge.callee->isConstexpr() &&
                program.is_ours(*edge.callee))
                named.insert(edge.callee);
        }
    }
    if (named.empty()) return;
    const ReferenceTable table(program.settings().toolkit + "/share/reference", program.settings().chip);
    for (const clang::FunctionDecl* function : named) {
        ConstraintTests tests(program, const_cast<clang::FunctionDecl&>(*function));
        for (const Entry* entry : table.entries_of(function->getNameAsString())) tests.add(*entry);
        tests.put_first();
    }
}

}  // namespace toprope::compiler::plugin
