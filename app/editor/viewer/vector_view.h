#pragma once

#include <QWidget>

#include "core/tensor/statistics.h"

namespace sw::editor {

/// A vector as a line, and if it holds scores, its best classes above that.
class VectorView : public QWidget {
    Q_OBJECT

public:
    /// Whether a tensor is long along one axis alone.
    static bool suits(const Tensor& tensor);

    VectorView();

    /// `labels` is null unless it holds scores. They are used if there is one for each class.
    void setVector(Tensor tensor, const Statistics& statistics, const std::vector<std::string>* labels);

    struct Class {
        int64_t index = 0;
        QString label;
    };
    /// The best first.
    const std::vector<Class>& bestClasses() const { return best_; }

Q_SIGNALS:
    /// By flat index.
    void pointed(const std::optional<int64_t>& cell);
    void chosen(int64_t cell);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    int classesShown() const;
    QRectF plot() const;
    std::optional<int64_t> cellAt(QPointF point) const;
    /// From 0 at the least value to 1 at the greatest.
    double levelOf(int64_t cell) const;
    void paintClasses(QPainter& painter) const;
    void paintLine(QPainter& painter) const;

    Tensor tensor_;
    Statistics statistics_;
    std::vector<Class> best_;
    std::optional<int64_t> pointed_;
};

}  // namespace sw::editor
