#pragma once

#include <QWidget>

#include "app/editor/document/document.h"

namespace sw::editor {

/// The way from the model to the group or block that has been entered. Each step of it leads back there.
class Breadcrumb : public QWidget {
public:
    struct Step {
        QString name;
        Location location;
    };

    explicit Breadcrumb(Document& document);

    const std::vector<Step>& steps() const { return steps_; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    void refresh();
    void addGroups(const UsePath& uses, const Outline& outline, GroupId group);
    /// One for each step. The longest names give way where there is no room.
    std::vector<QRect> places() const;
    int stepAt(QPoint point) const;

    Document& document_;
    std::vector<Step> steps_;
    /// That an edit here reaches other uses too.
    QString remark_;
    int pointed_ = -1;
};

}  // namespace sw::editor
