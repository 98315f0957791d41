#pragma once

#include <QWidget>

#include "app/editor/viewer/tensor_pane.h"

class QPushButton;
class QSpinBox;
class QTabBar;

namespace sw::editor {

class ExplainedInputs;

/// The value of the selected node, beside a pinned one or the inputs of an explained element.
class TensorViewer : public QWidget {
    Q_OBJECT

public:
    enum Tab { Picture, Channels, Numbers, Histogram };

    TensorViewer(Document& document, Previews& previews);

    /// The selected box's, if it has one.
    const std::optional<Tensor>& tensor() const { return pane_->tensor(); }
    TensorPane& pane() const { return *pane_; }
    Explainer& explainer() { return explainer_; }
    void setTab(Tab tab);
    /// Pins the selected value, or lets go of the one that is pinned.
    void togglePin();
    /// Whether a quantized tensor shows the real values that it stands for.
    void showRealValues(bool real);
    bool showsRealValues() const { return showsReal_; }
    /// A pinned value or an explanation's inputs stand beside the selected one.
    bool showsSeveral() const;

Q_SIGNALS:
    void tensorChanged();
    void fillRequested();
    /// An explanation was followed back to this node, which is now selected.
    void followed(sw::Slot slot);

private:
    void addHeader(QBoxLayout& column);
    Source current() const { return document_.viewed(); }
    Wire wireOf(Source source) const;
    void follow();
    /// `preview` is dropped if it is of another output, or a mistake has made it void.
    TensorPane::Content contentFor(Source source, const Preview* preview, bool compact) const;
    QString reasonForNoValue(Slot slot, const Preview* preview) const;
    void explain(const Wire& value, int64_t cell);

    Document& document_;
    Previews& previews_;
    Explainer explainer_;
    QTabBar* tabs_;
    QSpinBox* port_;
    QPushButton* pin_;
    QPushButton* real_;
    QLabel* remark_;
    bool showsReal_ = false;
    QLabel* title_;
    QLabel* arithmetic_;
    TensorPane* pane_;
    TensorPane* pinnedPane_;
    ExplainedInputs* inputs_;
};

}  // namespace sw::editor
