// One test case: an image of memory, the image that a plain loop expects after a call, and the call itself.
// The whole image is compared, so a write to any lane that should be left alone fails the test.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "numbers.h"

namespace vector_test {

// Byte addresses of the image's regions. The first four are in UB, and the last is in global memory.
inline constexpr uint32_t kRegionBytes = 16 * 1024;
inline constexpr uint32_t kDst = 0;
inline constexpr uint32_t kSrc0 = kRegionBytes;
inline constexpr uint32_t kSrc1 = 2 * kRegionBytes;
inline constexpr uint32_t kExtra = 3 * kRegionBytes;
inline constexpr uint32_t kGlobal = 4 * kRegionBytes;
inline constexpr uint32_t kImageBytes = 5 * kRegionBytes;
inline constexpr uint32_t kBlockBytes = 32;

inline constexpr Format kBit{"bit", 1, false};
inline constexpr Format kByte{"byte", 8, false};

// The element `index` of an array that starts at byte `address`.
struct Place {
    Format format;
    uint32_t address;
    uint32_t index = 0;

    uint32_t bit() const { return address * 8 + index * format.bits; }
};

class Scene {
public:
    // Memory starts as noise.
    explicit Scene(uint64_t seed = 0);

    // Inputs. An element is set before anything is expected of it.
    void set(const Place& place, uint64_t bits);
    uint64_t draw(const Format& format) { return tame ? tame_value(format, random) : wild_value(format, random); }
    void fill(const Place& place) { set(place, draw(place.format)); }

    // These read the expected image, so a reference loop sees its own earlier results.
    uint64_t bits(const Place& place) const;
    Real value(const Place& place) const { return decode(place.format, bits(place)); }

    // Any NaN passes for an expected NaN, and a float may be `ulps` steps away.
    void expect(const Place& place, uint64_t bits, uint32_t ulps = 0);

    // Runs `body` inside a kernel. Returns the first difference from the expected image, or nothing.
    std::string run(const std::function<void()>& body) const;

    std::mt19937_64 random;
    bool tame = false;
    bool saturate = false;

private:
    struct Result {
        Place place;
        uint32_t ulps;
    };

    std::vector<uint8_t> initial_;
    std::vector<uint8_t> expected_;
    std::vector<Result> results_;
};

// For the body of `Scene::run`. A tensor reaches to the end of its region.
template <class T>
AscendC::LocalTensor<T> local(uint32_t address) {
    const uint32_t bytes = kRegionBytes - address % kRegionBytes;
    return {AscendC::TPosition::VECCALC, address, bytes * 8 / format_of<T>().bits};
}

template <class T>
T* pointer(uint32_t address) {
    return reinterpret_cast<__ubuf__ T*>(address);
}

uint8_t* global_address(uint32_t address);

template <class T>
AscendC::GlobalTensor<T> global(uint32_t address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(global_address(address)));
    return tensor;
}

// Checks a property on many scenes, seeded by RC_PARAMS. The property returns what `Scene::run` does.
void for_all(const std::string& name, const std::function<std::string(Scene&)>& property);

// Within a property: a choice, both ends included, that a failure reports by name and shrinks toward `least`.
uint32_t pick(const char* name, uint32_t least, uint32_t most);
inline bool flip(const char* name) { return pick(name, 0, 1) != 0; }

}  // namespace vector_test
