#pragma once

#include <QToolButton>

#include "app/editor/viewer/previews.h"

namespace sw::editor {

/// A button that says where previews run, with a menu to change that.
class BackendChooser : public QToolButton {
public:
    explicit BackendChooser(Previews& previews);

private:
    void refresh();

    Previews& previews_;
};

}  // namespace sw::editor
