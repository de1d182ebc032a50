//! A progress bar on standard error, drawn only on a terminal and only for a run that takes a while.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tailbound::estimate::Monitor;

/// Shows the share of steps that is done, and the time left.
pub struct Progress {
    started: Instant,
    is_shown: bool,
    total: AtomicU64,
    done: AtomicU64,
    bar: Mutex<Option<ProgressBar>>,
}

impl Default for Progress {
    fn default() -> Self {
        let (total, done, bar) = Default::default();
        Self {
            started: Instant::now(),
            is_shown: std::io::stderr().is_terminal(),
            total,
            done,
            bar,
        }
    }
}

impl Progress {
    fn clear(&self) {
        if let Some(bar) = self.bar.lock().ok().and_then(|mut bar| bar.take()) {
            bar.finish_and_clear();
        }
    }
}

impl Monitor for Progress {
    fn begin(&self, total_steps: f64) {
        self.clear();
        self.total.store(total_steps as u64, Ordering::Relaxed);
        self.done.store(0, Ordering::Relaxed);
    }

    fn advance(&self, steps: u64) {
        if !self.is_shown {
            return;
        }
        let done = self.done.fetch_add(steps, Ordering::Relaxed) + steps;
        if self.started.elapsed() > Duration::from_millis(300)
            && let Ok(mut bar) = self.bar.try_lock()
        {
            let bar = bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {eta} left");
                let bar = ProgressBar::new(self.total.load(Ordering::Relaxed));
                let bar = bar.with_style(style.expect("the template is valid")).with_position(done);
                bar.reset_eta();
                bar
            });
            bar.set_position(done);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
