#pragma once

namespace sw::editor {

enum class Appearance { System, Light, Dark };

Appearance savedAppearance();
void saveAppearance(Appearance appearance);

/// Gives the whole application its style, font, palette and icon.
void applyAppearance(Appearance appearance);

}  // namespace sw::editor
