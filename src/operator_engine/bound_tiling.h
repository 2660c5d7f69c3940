// Tiling data that SetDataPtr has tied to the buffer of the tiling function that is running on this thread.
#pragma once

#include <span>
#include <vector>

namespace toprope::operators {

class BoundTiling {
public:
    explicit BoundTiling(std::span<char> buffer);
    ~BoundTiling();
    BoundTiling(const BoundTiling&) = delete;
    BoundTiling& operator=(const BoundTiling&) = delete;

    void bind(std::span<const char> object, char* destination);
    void release(std::span<const char> object);
    // For objects that outlive the tiling function.
    void save_all() const;

private:
    struct Binding {
        std::span<const char> object;
        char* destination;
    };

    std::span<char> buffer_;
    std::vector<Binding> bindings_;
    BoundTiling* outer_;
};

}  // namespace toprope::operators
