//! `pact top`: the keys, and what each does. [`board`] gathers what is shown, [`draw`] lays it
//! out, and [`orders`] changes the store.

mod board;
mod draw;
mod orders;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use pact_store::{Caller, Error, IoContext, Result, Store};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};

use crate::context::Context;
use board::{Board, Subject};
use orders::{Order, Page};

const REFRESH: Duration = Duration::from_secs(1);
const PAGE: usize = 15;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact top")]
pub struct Top {}

/// An order that waits for the line being typed.
struct Prompt {
    order: Order,
    typed: String,
}

struct App {
    store: Store,
    caller: Caller,
    board: Board,
    /// The row under the cursor. It is kept by key, since rows come and go.
    selected: Option<String>,
    page: Option<Page>,
    prompt: Option<Prompt>,
    /// What came of the last key.
    outcome: Option<Result<String>>,
}

impl Top {
    pub fn run(self, context: &Context) -> Result<()> {
        if context.json || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return Err(Error::usage(
                "pact top needs a terminal",
                "use `pact status`, which also takes --json",
            ));
        }
        let (store, caller) = context.session()?;
        // Every order is typed at this view's own prompt, which is the confirmation.
        let caller = Caller { confirm: |_| Ok(()), ..caller };
        let board = Board::load(&store)?;
        let mut app = App { store, caller, board, selected: None, page: None, prompt: None, outcome: None };
        let shown = ratatui::try_init().and_then(|mut terminal| app.show(&mut terminal));
        ratatui::try_restore().and(shown).cannot("use", "the terminal")
    }
}

impl App {
    fn show(&mut self, terminal: &mut DefaultTerminal) -> io::Result<()> {
        let mut loaded = Instant::now();
        loop {
            self.step(0);
            terminal.draw(|frame| draw::screen(frame, self))?;
            if event::poll(REFRESH)?
                && let Event::Key(key) = event::read()?
                && key.is_press()
                && !self.press(key)
            {
                return Ok(());
            }
            if loaded.elapsed() >= REFRESH || matches!(self.outcome, Some(Ok(_))) {
                match Board::load(&self.store) {
                    Ok(board) => self.board = board,
                    Err(error) => self.outcome = Some(Err(error)),
                }
                loaded = Instant::now();
            }
        }
    }

    /// Acts on a key, and says whether to go on.
    fn press(&mut self, KeyEvent { code, modifiers, .. }: KeyEvent) -> bool {
        self.outcome = None;
        match code {
            KeyCode::Char('c') if modifiers.contains(KeyModifiers::CONTROL) => return false,
            _ if self.prompt.is_some() => self.answer(code),
            KeyCode::Char('q') if self.page.is_none() => return false,
            KeyCode::Char('q') | KeyCode::Esc => self.page = None,
            KeyCode::Down | KeyCode::Char('j') => self.scroll(1),
            KeyCode::Up | KeyCode::Char('k') => self.scroll(-1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.scroll(PAGE as isize),
            KeyCode::PageUp => self.scroll(-(PAGE as isize)),
            KeyCode::Tab if self.page.is_none() => self.selected = self.board.after_pane_of(&self.selected),
            KeyCode::Enter if self.page.is_none() => {
                match self.subject().map(|subject| Page::of(&self.store, &self.caller, subject)).transpose() {
                    Ok(page) => self.page = page,
                    Err(error) => self.outcome = Some(Err(error)),
                }
            }
            KeyCode::Char(letter) => {
                self.prompt = self.order(letter).map(|order| Prompt { order, typed: String::new() })
            }
            _ => {}
        }
        true
    }

    /// A verdict is open only on the page that shows what it is about.
    fn order(&self, letter: char) -> Option<Order> {
        match (letter, &self.page, self.subject()) {
            ('a', Some(page), _) => page.topic.clone().map(Order::Accept),
            ('b', Some(page), _) => page.topic.clone().map(Order::Block),
            ('f', None, Some(Subject::Lease(held))) => Some(Order::Free(held.clone())),
            _ => None,
        }
    }

    fn answer(&mut self, code: KeyCode) {
        let Some(mut prompt) = self.prompt.take() else { return };
        match code {
            KeyCode::Esc => return,
            KeyCode::Enter => {
                let outcome = prompt.order.carry_out(&self.store, &self.caller, prompt.typed.trim());
                self.page.take_if(|_| outcome.is_ok());
                self.outcome = Some(outcome);
                return;
            }
            KeyCode::Backspace => drop(prompt.typed.pop()),
            KeyCode::Char(letter) => prompt.typed.push(letter),
            _ => {}
        }
        self.prompt = Some(prompt);
    }

    fn scroll(&mut self, by: isize) {
        match &mut self.page {
            Some(page) => {
                page.top = page.top.saturating_add_signed(by).min(page.lines.len().saturating_sub(1))
            }
            None => self.step(by),
        }
    }

    fn step(&mut self, by: isize) {
        let keys: Vec<_> = self.board.rows().map(|row| &row.key).collect();
        let at = keys.iter().position(|key| Some(*key) == self.selected.as_ref()).unwrap_or_default();
        self.selected = keys.get(at.saturating_add_signed(by)).or(keys.last()).map(|key| key.to_string());
    }

    fn subject(&self) -> Option<&Subject> {
        self.board.rows().find(|row| Some(&row.key) == self.selected.as_ref()).map(|row| &row.subject)
    }
}
