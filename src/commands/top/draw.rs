//! The layout of `pact top`. The terminal library leaves out colours under `NO_COLOR`.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, HighlightSpacing, Paragraph, Row, Table, TableState, Wrap};

use pact_store::text::one_line;

use super::App;
use super::board::{Pane, Subject};
use super::orders::Page;

pub(super) fn screen(frame: &mut Frame, app: &App) {
    let footer = footer(app);
    let width = usize::from(frame.area().width.max(1));
    // Wrapping at words can take a line more than the width alone tells.
    let lines: usize =
        footer.iter().map(|line| line.width() / width + 1 + usize::from(line.width() > width)).sum();
    let [body, foot] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(lines as u16)]).areas(frame.area());
    frame.render_widget(Paragraph::new(footer).wrap(Wrap { trim: false }), foot);
    if let Some(page) = &app.page {
        return self::page(frame, body, page);
    }
    let heights = share(body.height, app.board.panes.each_ref().map(wanted_height));
    let areas: [Rect; 5] = Layout::vertical(heights.map(Constraint::Length)).areas(body);
    for (pane, area) in app.board.panes.iter().zip(areas) {
        self::pane(frame, area, pane, pane.position(&app.selected));
    }
}

fn wanted_height(pane: &Pane) -> usize {
    1 + usize::from(!pane.columns.is_empty()) + pane.rows.len().max(1)
}

/// Deals out the lines in turn, so that a long list cannot crowd out a short one.
fn share<const N: usize>(lines: u16, wanted: [usize; N]) -> [u16; N] {
    let turns = (0..usize::from(lines)).flat_map(|round| (0..N).filter(move |pane| wanted[*pane] > round));
    let mut heights = [0; N];
    turns.take(lines.into()).for_each(|pane| heights[pane] += 1);
    heights
}

fn titled(title: String) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dark_gray())
        .title(Span::from(title).cyan().bold())
}

fn pane(frame: &mut Frame, area: Rect, pane: &Pane, selected: Option<usize>) {
    let block = titled(format!("{} ({}) ", pane.title, pane.rows.len()));
    let Some(first) = pane.rows.first() else {
        return frame.render_widget(Paragraph::new("  none".dark_gray()).block(block), area);
    };
    let widest = |column: usize| {
        let cells = pane.rows.iter().map(|row| &*row.cells[column]).chain(pane.columns.get(column).copied());
        let widest = cells.map(|cell| Span::from(cell).width()).max().unwrap_or_default();
        Constraint::Length(widest.min(usize::from(area.width) * 2 / 5) as u16)
    };
    let widths = (0..first.cells.len() - 1).map(widest).chain([Constraint::Fill(1)]);
    let rows = pane.rows.iter().map(|row| {
        let style = if row.urgent { Style::new().yellow().bold() } else { Style::new() };
        Row::new(row.cells.iter().map(String::as_str)).style(style)
    });
    let mut table = Table::new(rows, widths).block(block).column_spacing(2).highlight_symbol("> ");
    table = table.highlight_spacing(HighlightSpacing::Always).row_highlight_style(Style::new().reversed());
    if !pane.columns.is_empty() {
        table = table.header(Row::new(pane.columns.iter().copied()).dark_gray());
    }
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(selected));
}

/// Long lines wrap, so that no part of a diff is hidden from whoever rules on it.
fn page(frame: &mut Frame, area: Rect, page: &Page) {
    let lines = page.lines.iter().skip(page.top).take(area.height.into()).map(|line| {
        let style = match line.chars().next().filter(|_| page.topic.is_some()) {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            Some('@') => Style::new().cyan(),
            _ => Style::new(),
        };
        Line::styled(line, style)
    });
    let name = page.topic.as_ref().map_or(String::new(), |topic| format!("{}, ", topic.name));
    let block = titled(format!("{}line {} of {} ", one_line(&name), page.top + 1, page.lines.len()));
    frame.render_widget(Paragraph::new(Text::from_iter(lines)).block(block).wrap(Wrap { trim: false }), area);
}

fn footer(app: &App) -> Text<'static> {
    let safe = |text: &str| Span::from(one_line(text).into_owned());
    let keys = match (&app.page, app.subject()) {
        (Some(Page { topic: Some(_), .. }), _) => "↑↓ scroll   space page   a accept   b block   esc back",
        (Some(_), _) => "↑↓ scroll   space page   esc back",
        (None, Some(Subject::Lease(_))) => "↑↓ move   tab next list   enter open   f free   q quit",
        (None, _) => "↑↓ move   tab next list   enter open   q quit",
    };
    match (&app.prompt, &app.outcome) {
        (Some(prompt), _) => {
            Line::from_iter([safe(&prompt.order.question()).bold(), safe(&prompt.typed), "_".into()]).into()
        }
        (None, Some(Ok(done))) => safe(done).green().into(),
        (None, Some(Err(error))) => {
            Text::from_iter([safe(&error.message).red(), safe(&format!("next: {}", error.next_step))])
        }
        (None, None) => keys.dark_gray().into(),
    }
}
