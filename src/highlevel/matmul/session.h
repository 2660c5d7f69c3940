// One call on a Matmul object, seen from the core that makes it: reaching the cube core, and carrying tensors between
// UB and the system workspace, since a cube core has no path to UB.
#pragma once

#include <functional>

#include "highlevel/matmul/engine.h"
#include "machine/gate/client.h"

namespace toprope::matmul {

// What the Matmul objects of one core share.
struct Shared {
    struct Stretch {
        int64_t begin = 0;
        int64_t bytes = 0;
    };

    Engine engine;
    std::vector<const abi::MatmulDesign*> served;  // a serving cube core's own designs, whose callbacks are its code
    char* system_workspace = nullptr;
    int64_t staged_bytes = 0;
    std::map<std::pair<const Matmul*, Role>, Stretch> staged;
    std::map<const Matmul*, std::vector<uint32_t>> block_tickets;  // of an asynchronous Iterate
    const Matmul* unended = nullptr;                               // has computed since its End
    int64_t tscm_bytes = 0;                                        // how much of L1 each of two vector cores may take
};

// The running core's.
inline Shared& shared_of(Site site) { return machine::client::block_local<Shared>(site); }

class Session : public library::Scope {
public:
    Session(Matmul& matmul, const abi::HighLevelCall& call);

    const machine::client::CoreFacts& core() const { return core_; }
    Site site() const { return call_.site; }
    bool is_client() const { return matmul_.mode == Matmul::Mode::Client; }

    // For a call that computes. Documented: an object needs an End before another computes. Shipped code leaves that
    // for later after a call that does not wait.
    void take_turn(bool waits) const;

    // Runs `work` on the cube core. `continues` keeps the blocks that L1 and L0 hold. Await the ticket afterwards.
    void on_cube(bool continues, bool keeps_result, const std::function<void(Engine&)>& work);
    void release_cube();
    void await();
    void await(uint32_t ticket) const;
    // Within `work`: a ticket for what has been stored so far.
    uint32_t ticket_so_far() const;

    // Where the cube core finds a tensor of this core's: in its own L1, or copied from UB to the system workspace.
    abi::MatrixRef for_cube(Role role, const abi::MatrixRef& matrix);
    // Within `work`: a view in L1 as the cube core addresses it.
    View on_this_core(View view) const;
    Operands on_this_core(const Operands& operands) const;

    // Room in the system workspace for one block of C.
    abi::MatrixRef block_buffer();
    // From global memory to UB. With `waits`, the vector unit and MTE3 may use it at once.
    void fetch(const View& destination, const View& source, int64_t rows, int64_t columns, bool waits) const;

private:
    Ref workspace(int64_t begin, int64_t bytes);

    Matmul& matmul_;
    abi::HighLevelCall call_;
    machine::client::CoreFacts core_;
};

}  // namespace toprope::matmul
