#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sw {

/// Thrown by arithmetic on sizes that leaves 63 bits.
class SizeOverflow : public std::exception {};

/// The length of an axis: a number, an expression in names such as `(height + 1)/2`, or unknown.
/// Expressions are kept in one normal form, and become unknown when they grow too long to help a reader.
class Size {
public:
    Size(int64_t number = 0) : number_(number) {}
    static Size named(std::string name);
    static Size unknown();
    /// A name that Shapewire gives, to a size that only a run will tell. It begins with "#".
    static Size own(const std::string& maker) { return named("#" + maker); }

    bool isNumber() const { return !symbolic_; }
    bool isUnknown() const;
    /// Only for a number.
    int64_t number() const { return number_; }
    /// The name, if this is a name and nothing more.
    std::optional<std::string> name() const;

    /// Whether it is unknown, or has a name from `own` in it.
    bool isOwnOrUnknown() const;
    /// Each once.
    std::vector<std::string> names() const;
    /// With other sizes in place of some names. Unknown where a divided size becomes so.
    Size substituted(const std::map<std::string, Size>& sizes) const;

    /// Equal as expressions. Unknown equals unknown here: use `knownEqual` to ask about the lengths.
    bool operator==(const Size& other) const;

    friend Size operator+(const Size& a, const Size& b);
    friend Size operator*(const Size& a, const Size& b);
    friend Size floorDiv(const Size& a, int64_t divisor);
    friend Size exactDiv(const Size& a, const Size& b);
    friend std::string toString(const Size& size);

    struct Polynomial;

private:
    static Size from(Polynomial polynomial);
    Polynomial polynomial() const;

    int64_t number_ = 0;
    std::shared_ptr<const Polynomial> symbolic_;
};

Size operator-(const Size& a, const Size& b);
/// The divisor is positive.
Size floorDiv(const Size& a, int64_t divisor);
Size ceilDiv(const Size& a, int64_t divisor);
/// a / b where b is known to divide a; unknown if the quotient has no simple form or b is 0.
Size exactDiv(const Size& a, const Size& b);
/// "?" for unknown.
std::string toString(const Size& size);

inline bool knownEqual(const Size& a, const Size& b) {
    return a == b && !a.isUnknown();
}

inline bool knownDifferent(const Size& a, const Size& b) {
    return a.isNumber() && b.isNumber() && a.number() != b.number();
}

}  // namespace sw
