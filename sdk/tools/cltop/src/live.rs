//! The full-screen view: its keys, and its updates.

use crate::options::Options;
use crate::screen::Screen;
use crate::watcher::Watcher;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use std::io::Result;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How soon a signal is acted on.
const PATIENCE: Duration = Duration::from_millis(200);
const PAGE_ROWS: isize = 10;

static MUST_QUIT: AtomicBool = AtomicBool::new(false);

pub fn run(options: &Options) -> Result<()> {
    extern "C" fn quit(_: libc::c_int) {
        MUST_QUIT.store(true, Relaxed);
    }
    // Dying of these would leave the terminal raw.
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(signal, quit as *const () as usize) };
    }
    let outcome = ratatui::try_init().and_then(|mut terminal| watch(&mut terminal, options));
    ratatui::restore();
    outcome
}

fn watch(terminal: &mut DefaultTerminal, options: &Options) -> Result<()> {
    let (mut watcher, mut screen) = (Watcher::default(), Screen::new(options.numbers()));
    let mut next_look = Instant::now();
    while !MUST_QUIT.load(Relaxed) {
        if Instant::now() >= next_look {
            next_look = Instant::now() + options.delay;
            screen.show(watcher.look()?);
        } else if !event::poll(PATIENCE.min(next_look - Instant::now()))? {
            continue;
        } else if let Some(key) = event::read()?.as_key_press_event() {
            match key.code {
                KeyCode::Char('q') | KeyCode::Esc => break,
                KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => break,
                KeyCode::Up | KeyCode::Char('k') => screen.choose(-1),
                KeyCode::Down | KeyCode::Char('j') => screen.choose(1),
                KeyCode::PageUp => screen.choose(-PAGE_ROWS),
                KeyCode::PageDown => screen.choose(PAGE_ROWS),
                KeyCode::Home => screen.choose(isize::MIN),
                KeyCode::End => screen.choose(isize::MAX),
                _ => {}
            }
        }
        terminal.draw(|frame| screen.draw(frame))?;
    }
    Ok(())
}
