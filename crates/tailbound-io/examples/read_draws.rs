//! Reads draws and says what they hold and how long that took. `benchmarks/read.py` times this.
//!
//! `cargo run --release --example read_draws -- [--only NAME] [--save FILE] FILES...`

use std::process::ExitCode;
use std::time::Instant;

use tailbound::Result;
use tailbound_io::{ReadOptions, read_draws, write_draws};

fn run(mut arguments: Vec<String>) -> Result<()> {
    let mut flag = |name: &str| {
        let at = arguments.windows(2).position(|pair| pair[0] == name)?;
        arguments.drain(at..at + 2).next_back()
    };
    let (only, save) = (flag("--only"), flag("--save"));
    let options = ReadOptions { variables: only.map(|name| vec![name]), ..ReadOptions::default() };
    let start = Instant::now();
    let draws = read_draws(&arguments, &options)?;
    eprintln!("{} seconds", start.elapsed().as_secs_f64());

    let (chains, length) = (draws.chains(), draws.draws_per_chain());
    println!("{chains} x {length} x {}", draws.variables().len());
    for variable in draws.variables().iter().take(30) {
        let mean = variable.values.iter().sum::<f64>() / (chains * length) as f64;
        println!("{} {mean}", variable.name);
    }
    for remark in draws.context().warnings.iter().chain(&draws.context().notes) {
        eprintln!("{remark}");
    }
    save.map_or(Ok(()), |path| write_draws(path, &draws))
}

fn main() -> ExitCode {
    run(std::env::args().skip(1).collect()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
