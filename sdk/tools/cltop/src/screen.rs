//! What the terminal shows: totals, the processes, and the queues of the chosen one.

use crate::columns::{self, Numbers, Table};
use crate::process::{Process, State};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{List, ListState, Paragraph, Wrap};

pub struct Screen {
    numbers: Numbers,
    processes: Vec<Process>,
    list: ListState,
}

impl Screen {
    pub fn new(numbers: Numbers) -> Self {
        Self { numbers, processes: Vec::new(), list: ListState::default() }
    }

    /// The choice stays with its process while others come and go.
    pub fn show(&mut self, processes: Vec<Process>) {
        let pid = self.chosen().map(|process| process.pid);
        let place = processes.iter().position(|process| Some(process.pid) == pid);
        self.list.select(place.or(self.list.selected()));
        self.processes = processes;
        self.choose(0);
    }

    /// Moves the choice by so many rows.
    pub fn choose(&mut self, rows: isize) {
        let wanted = self.list.selected().unwrap_or(0).saturating_add_signed(rows);
        self.list.select(self.processes.len().checked_sub(1).map(|last| wanted.min(last)));
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let area = frame.area();
        let chosen = self.chosen().map(std::slice::from_ref).unwrap_or_default();
        let queues = columns::queues(chosen, self.numbers).fit(area.width.into());
        // They take at most half of the screen, and give way on a very low one.
        let queue_lines = match queues.rows.len() as u16 {
            0 => 0,
            _ if area.height < 8 => 0,
            rows => (rows + 1).min(area.height / 2 - 1),
        };
        let heights = [1, 1].map(Constraint::Length).into_iter().chain([Constraint::Fill(1)]);
        let [totals, titles, rows, below, keys] =
            Layout::vertical(heights.chain([queue_lines, 1].map(Constraint::Length))).areas(area);

        frame.render_widget(Line::from(self.totals()).bold(), totals);
        self.draw_processes(frame, titles, rows);
        draw_queues(frame, &queues, below);
        frame.render_widget(Line::from("q quit   Up/Down choose a process").dim(), keys);
    }

    fn chosen(&self) -> Option<&Process> {
        self.processes.get(self.list.selected()?)
    }

    fn totals(&self) -> String {
        let living = || self.processes.iter().filter(|process| !process.state.has_ended());
        let sum = |part: fn(&Process) -> u64| {
            self.numbers.show(living().map(part).fold(0, u64::saturating_add))
        };
        format!(
            "cltop   processes {}   memory {}   queued {}",
            living().count(),
            sum(|process| process.counters.memory_bytes),
            sum(|process| process.counters.commands.queued),
        )
    }

    fn draw_processes(&mut self, frame: &mut Frame<'_>, titles: Rect, rows: Rect) {
        let table = columns::processes(&self.processes, self.numbers).fit(rows.width.into());
        let mut lines = table.lines().into_iter();
        frame.render_widget(Line::from(lines.next().unwrap_or_default()).reversed(), titles);
        if self.processes.is_empty() {
            let text = "No process that you may see is using libocl.";
            return frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), rows);
        }
        let items = lines
            .zip(&self.processes)
            .map(|(line, process)| Line::styled(line, style(process.state)));
        let list = List::new(items).highlight_style(Style::new().black().on_cyan());
        frame.render_stateful_widget(list, rows, &mut self.list);
    }
}

/// The last line that fits says how many more there are.
fn draw_queues(frame: &mut Frame<'_>, queues: &Table, area: Rect) {
    let (mut lines, room) = (queues.lines(), usize::from(area.height));
    if room > 1 && lines.len() > room {
        let rest = lines.split_off(room - 1).len();
        lines.push(format!("and {rest} more queues"));
    }
    for (index, (line, row)) in lines.into_iter().zip(area.rows()).enumerate() {
        let style = if index == 0 { Style::new().reversed() } else { Style::new() };
        frame.render_widget(Line::styled(line, style), row);
    }
}

fn style(state: State) -> Style {
    match state {
        State::Died => Style::new().red(),
        State::Stopped => Style::new().yellow(),
        State::Completed | State::Unknown => Style::new().dim(),
        State::Running | State::Waiting => Style::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{Count, Counters, Queue};
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    fn process(pid: u32, state: State, queues: usize) -> Process {
        let (commands, kernels) =
            (Count { total: 52_000, queued: 3 }, Count { total: 900, queued: 2 });
        let queue = |number| Queue {
            number,
            device: "Xeon".into(),
            is_out_of_order: false,
            commands,
            kernels,
        };
        let counters = Counters {
            memory_bytes: 64 << 20,
            devices: 1,
            commands,
            kernels,
            errors: 1,
            last_error: -54,
            waited_milliseconds: 12_340,
            queues: (0..queues).map(queue).collect(),
            ..Counters::default()
        };
        Process { pid, user: "ada".into(), command: "./nbody -n 4096".into(), state, counters }
    }

    fn two_processes() -> Screen {
        let mut screen = Screen::new(Numbers::Short);
        screen.show(vec![process(71, State::Waiting, 1), process(4242, State::Died, 9)]);
        screen
    }

    fn drawn(screen: &mut Screen, width: u16, height: u16) -> Vec<String> {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| screen.draw(frame)).unwrap();
        let buffer = terminal.backend().buffer();
        let line =
            |y| (0..width).map(|x| buffer[(x, y)].symbol()).collect::<String>().trim_end().into();
        (0..height).map(line).collect()
    }

    #[test]
    fn eighty_columns_show_everything() {
        let expected = [
            "cltop   processes 1   memory 67M   queued 3",
            " PID  USERNAME  STATE  GMEM  NDEV  CMDS/Q  KRNS/Q  ERRS/ERR  TWAIT  COMMAND",
            "  71  ada       W       67M     1   52K/3   900/2     1/-54  12.34  ./nbody -n 4",
            "4242  ada       X       67M     1   52K/3   900/2     1/-54  12.34  ./nbody -n 4",
            "",
            "PID  QUEUE  ORDER  CMDS/Q  KRNS/Q  DEVICE",
            " 71      0  in      52K/3   900/2  Xeon",
            "q quit   Up/Down choose a process",
        ];
        assert_eq!(drawn(&mut two_processes(), 80, 8), expected);
    }

    #[test]
    fn a_narrow_screen_drops_whole_columns() {
        let mut screen = two_processes();
        screen.choose(5);
        let expected = [
            "cltop   processes 1   memory 67M   queue",
            " PID  STATE  GMEM  CMDS/Q  COMMAND",
            "  71  W       67M   52K/3  ./nbody -n 40",
            "4242  X       67M   52K/3  ./nbody -n 40",
            "QUEUE  ORDER  CMDS/Q  KRNS/Q  DEVICE",
            "    0  in      52K/3   900/2  Xeon",
            "and 8 more queues",
            "q quit   Up/Down choose a process",
        ];
        assert_eq!(drawn(&mut screen, 40, 8), expected);
    }

    #[test]
    fn the_choice_follows_its_process_and_any_size_draws() {
        let mut screen = two_processes();
        screen.choose(1);
        screen.show([9, 71, 4242].map(|pid| process(pid, State::Running, 1)).into());
        assert_eq!(screen.chosen().unwrap().pid, 4242);
        for (width, height) in [(0, 0), (1, 1), (3, 9), (200, 2)] {
            assert_eq!(drawn(&mut screen, width, height).len(), height.into());
        }
        screen.show(Vec::new());
        assert_eq!(drawn(&mut screen, 80, 8)[2], "No process that you may see is using libocl.");
    }
}
