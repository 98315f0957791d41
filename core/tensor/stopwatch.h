#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace sw {

template <typename Work>
double millisecondsOf(Work&& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Of at least one value.
inline double medianOf(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The median of the times that `measure` returns in a fifth of a second, which gives a GPU time to raise its clock.
template <typename Measure>
double settledMillisecondsOf(const Measure& measure) {
    std::vector<double> times;
    double spent = 0;
    while (spent < 200) spent += millisecondsOf([&] { times.push_back(measure()); });
    return medianOf(times);
}

}  // namespace sw
