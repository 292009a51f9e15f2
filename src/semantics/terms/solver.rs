//! Asking `z3` about a condition.
//!
//! Each thread keeps one process, since starting it takes longer than most queries, and remembers the answers, since
//! one rule gives rise to the same query in many functions. The time limit is enforced here, by ending the process.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use hashbrown::HashMap;

use super::graph::Graph;
use super::node::Id;
use super::smt;
pub use super::smt::is_in_theory;
use crate::mir::Int;

const MAX_SOLVER_MEGABYTES: u32 = 400;

/// The most text of earlier queries that is remembered, and the most that one reply may hold.
const MAX_TEXT_BYTES: usize = 32 << 20;

/// The line that ends each reply.
const END: &str = "end of reply";

/// What the solver says about a condition.
#[derive(Clone)]
pub enum Answer {
    /// It cannot hold.
    Never,
    /// It holds where the uninterpreted nodes have these values.
    Holds(HashMap<Id, Int>),
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Silence {
    #[error("z3 ran out of time")]
    OutOfTime,
    #[error("z3 ran out of memory")]
    OutOfMemory,
    #[error("z3 could not decide")]
    Undecided,
    #[error("z3 could not be run: {0}")]
    Missing(String),
    #[error("z3 crashed: {0}")]
    Crashed(String),
    #[error("z3 answered `{0}`")]
    Garbled(String),
}

/// Asks whether `condition` can hold for every value of the choices in it at once.
pub fn solve(graph: &Graph, condition: Id, limit: Duration) -> Result<Answer, Silence> {
    thread_local!(static SOLVER: RefCell<Solver> = RefCell::default());
    SOLVER.with_borrow_mut(|solver| solver.solve(smt::query(graph, condition), limit))
}

#[derive(Default)]
struct Solver {
    process: Option<Process>,
    /// The answer to each query, or the time in which none came.
    answers: HashMap<String, Result<Answer, Duration>>,
    remembered_bytes: usize,
}

impl Solver {
    fn solve(&mut self, query: String, limit: Duration) -> Result<Answer, Silence> {
        match self.answers.get(&query) {
            Some(Ok(answer)) => return Ok(answer.clone()),
            // A little more time than last time is not worth another try.
            Some(&Err(tried)) if limit < tried + tried / 2 => return Err(Silence::OutOfTime),
            _ if limit.is_zero() => return Err(Silence::OutOfTime),
            _ => {}
        }
        let outcome = self.ask(&query, limit);
        if let Ok(_) | Err(Silence::OutOfTime) = outcome {
            self.remembered_bytes += query.len();
            if self.remembered_bytes > MAX_TEXT_BYTES {
                (self.answers, self.remembered_bytes) = (HashMap::new(), query.len());
            }
            self.answers.insert(query, outcome.clone().map_err(|_| limit));
        }
        outcome
    }

    /// A process that gives no answer is dropped, which ends it.
    fn ask(&mut self, query: &str, limit: Duration) -> Result<Answer, Silence> {
        let started = self.process.take().map_or_else(Process::start, Ok);
        let mut process = started.map_err(|error| Silence::Missing(error.to_string()))?;
        // Its own limit only matters if this program is killed meanwhile.
        let backstop = (limit.as_millis() + 1000).min(u32::MAX.into());
        let commands = format!("(reset)\n(set-option :timeout {backstop})\n{query}(echo \"{END}\")\n");
        let answer = read_answer(&process.exchange(commands, limit)?)?;
        self.process = Some(process);
        Ok(answer)
    }
}

fn read_answer(reply: &str) -> Result<Answer, Silence> {
    let (first, rest) = reply.split_once('\n').unwrap_or((reply, ""));
    let mut words = rest.split(|each: char| each.is_whitespace() || "()".contains(each)).filter(|it| !it.is_empty());
    match first.trim() {
        "unsat" => Ok(Answer::Never),
        "sat" => Ok(Answer::Holds(std::iter::from_fn(|| binding(words.next()?, words.next()?)).collect())),
        "unknown" => Err(Silence::Undecided),
        other if other.contains("memory") => Err(Silence::OutOfMemory),
        other => Err(Silence::Garbled(other.chars().take(100).collect())),
    }
}

fn binding(name: &str, value: &str) -> Option<(Id, Int)> {
    let radix = if value.starts_with("#x") { 16 } else { 2 };
    Some((Id::from_u32(name.strip_prefix('t')?.parse().ok()?), Int::from_str_radix(value.get(2..)?, radix).ok()?))
}

/// A running solver. A thread of its own talks to it, so that neither a full pipe nor silence can hold up the caller.
struct Process {
    child: Child,
    queries: Sender<String>,
    replies: Receiver<String>,
}

impl Process {
    fn start() -> io::Result<Process> {
        let mut child = Command::new("z3")
            .args(["-in", &format!("-memory:{MAX_SOLVER_MEGABYTES}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let ((queries, to_ask), (answered, replies)) = (mpsc::channel(), mpsc::channel());
        let pipes = child.stdin.take().zip(child.stdout.take());
        let process = Process { child, queries, replies };
        std::thread::Builder::new().spawn(move || pipes.and_then(|pipes| converse(pipes, &to_ask, &answered)))?;
        Ok(process)
    }

    fn exchange(&mut self, query: String, limit: Duration) -> Result<String, Silence> {
        /// The status with which z3 exits at its limit of memory.
        const OUT_OF_MEMORY: i32 = 101;
        _ = self.queries.send(query);
        match self.replies.recv_timeout(limit) {
            Ok(reply) => Ok(reply),
            Err(RecvTimeoutError::Timeout) => Err(Silence::OutOfTime),
            Err(RecvTimeoutError::Disconnected) => {
                match wait_timeout::ChildExt::wait_timeout(&mut self.child, Duration::from_millis(500)) {
                    Ok(Some(status)) if status.code() == Some(OUT_OF_MEMORY) => Err(Silence::OutOfMemory),
                    Ok(Some(status)) => Err(Silence::Crashed(status.to_string())),
                    _ => Err(Silence::Crashed("it stopped answering".into())),
                }
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Passes queries on and replies back, until either side ends.
fn converse(pipes: (ChildStdin, ChildStdout), queries: &Receiver<String>, replies: &Sender<String>) -> Option<()> {
    let (mut input, mut output) = (pipes.0, BufReader::new(pipes.1));
    for query in queries {
        input.write_all(query.as_bytes()).ok()?;
        let (mut reply, mut output) = (String::new(), output.by_ref().take(MAX_TEXT_BYTES as u64));
        while !reply.trim_end().trim_end_matches('"').ends_with(END) {
            output.read_line(&mut reply).ok().filter(|&bytes| bytes > 0)?;
        }
        replies.send(reply).ok()?;
    }
    Some(())
}
