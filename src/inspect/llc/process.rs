//! Running a program that may loop for ever, and eat memory while it does.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

/// How much longer than its patience a program may be silent by the clock, as a busy machine makes it wait.
const CLOCK_FACTOR: u32 = 20;
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Success,
    Failure,
    /// It was killed for its silence.
    Hang,
}

pub struct Transcript {
    pub end: End,
    pub output: String,
    pub errors: String,
}

/// Runs a command on an input, and kills it once it has computed for so long without writing anything: for the
/// first of `patiences` at the start, and for the second after that.
pub fn run(mut command: Command, input: String, patiences: [Duration; 2]) -> io::Result<Transcript> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    limit_memory(&child, (1 << 30) + 200 * input.len() as u64);
    // The threads are not joined: a wrapper script may leave a process behind that holds the pipes open.
    let (sender, receiver) = mpsc::channel();
    child.stdin.take().map(|mut pipe| thread::spawn(move || pipe.write_all(input.as_bytes())));
    forward(child.stdout.take(), 0, sender.clone());
    forward(child.stderr.take(), 1, sender);

    let (mut streams, mut silent_since) = ([Vec::new(), Vec::new()], None);
    let by_the_clock = patiences[0] * CLOCK_FACTOR;
    let status = loop {
        match receiver.recv_timeout(POLL) {
            Ok((stream, bytes)) => {
                streams[stream].extend(bytes);
                silent_since = None;
            }
            Err(RecvTimeoutError::Disconnected) => break child.wait_timeout(by_the_clock)?,
            Err(RecvTimeoutError::Timeout) => {
                let (used, patience) = (processor_time(&child), patiences[usize::from(!streams[1].is_empty())]);
                let (clock, used_before) = *silent_since.get_or_insert((Instant::now(), used));
                if used.saturating_sub(used_before) > patience || clock.elapsed() > by_the_clock {
                    break None;
                }
            }
        }
    };
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let end = status.map_or(End::Hang, |status| if status.success() { End::Success } else { End::Failure });
    let [output, errors] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Transcript { end, output, errors })
}

fn forward(pipe: Option<impl Read + Send + 'static>, stream: usize, sender: Sender<(usize, Vec<u8>)>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..length].to_vec())).is_ok()
        {
            // A log comes a word at a time. Waking for each would cost more than writing it.
            thread::sleep(Duration::from_millis(u64::from(length < 1024)));
        }
    });
}

/// Zero where the system does not say.
fn processor_time(child: &Child) -> Duration {
    let figures = std::fs::read_to_string(format!("/proc/{}/schedstat", child.id())).unwrap_or_default();
    Duration::from_nanos(figures.split(' ').next().and_then(|nanoseconds| nanoseconds.parse().ok()).unwrap_or(0))
}

#[cfg(target_os = "linux")]
fn limit_memory(child: &Child, bytes: u64) {
    let limit = libc::rlimit64 { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the call only reads `limit`. If it fails, the child has ended or has a lower limit already.
    unsafe { libc::prlimit64(child.id() as libc::pid_t, libc::RLIMIT_DATA, &limit, std::ptr::null_mut()) };
}

#[cfg(not(target_os = "linux"))]
fn limit_memory(_: &Child, _: u64) {}
