#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

class QMenu;

namespace sw::editor {

/// One attribute of some nodes.
struct AttributeBinding {
    /// As written: null if it is left out, or if the nodes differ in it.
    Value value() const;
    bool isMixed() const;
    void set(const Value& value) const;

    Document* document = nullptr;
    /// At least one.
    std::vector<std::string> nodes;
    std::string name;
    /// Its own `name` is not used, since an unknown attribute has none that lasts.
    AttributeSpec spec;
};

/// Edits an attribute in the way that suits its type. It knows no operator.
class AttributeEditor : public QWidget {
public:
    static AttributeEditor* make(const AttributeBinding& binding);

    /// Catches up with the document.
    virtual void refresh() = 0;
    /// Adds its less common actions to the attribute's menu.
    virtual void extendMenu(QMenu&) {}
};

}  // namespace sw::editor
