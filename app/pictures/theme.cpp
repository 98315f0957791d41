#include "app/pictures/theme.h"

#include <QStringList>
#include <array>

namespace sw {

const Theme& Theme::light() {
    static const Theme theme{.isDark = false,
                             .canvas = 0xf1f3f6,
                             .grid = 0xd3d8e0,
                             .panel = 0xffffff,
                             .field = 0xf1f3f6,
                             .card = 0xffffff,
                             .border = 0xd5dae2,
                             .text = 0x1c2330,
                             .mutedText = 0x5f6a7c,
                             .wire = 0x8792a4,
                             .accent = 0x2563eb,
                             .error = 0xcf2a35,
                             .warning = 0xa86500,
                             .success = 0x15834a};
    return theme;
}

const Theme& Theme::dark() {
    static const Theme theme{.isDark = true,
                             .canvas = 0x14171c,
                             .grid = 0x2b303a,
                             .panel = 0x1c2027,
                             .field = 0x282d37,
                             .card = 0x232832,
                             .border = 0x373e4b,
                             .text = 0xe4e8ef,
                             .mutedText = 0x9aa4b5,
                             .wire = 0x727e92,
                             .accent = 0x6ba1ff,
                             .error = 0xff7a80,
                             .warning = 0xf0b54a,
                             .success = 0x55cf8f};
    return theme;
}

QColor Theme::colourOf(Family family) const {
    // In the order of the families. None is red, which is kept for errors.
    static constexpr std::array hues{212, 152, 262, 34, 186, 312, 84, 238, 168, 52};
    return QColor::fromHsl(hues[static_cast<size_t>(family) % hues.size()], 165, isDark ? 150 : 118);
}

QColor blend(const QColor& from, const QColor& to, float amount) {
    const auto mix = [&](float a, float b) { return a + (b - a) * amount; };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()),
                            mix(from.blueF(), to.blueF()));
}

QFont drawingFont(int pixels, QFont::Weight weight) {
    QFont font;
    font.setFamilies({"Inter", font.family()});
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

QFont fixedFont(int pixels) {
    QFont font("DejaVu Sans Mono");
    font.setStyleHint(QFont::Monospace);
    font.setPixelSize(pixels);
    return font;
}

}  // namespace sw
