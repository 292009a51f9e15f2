//! Terms in SMT-LIB, and asking `z3` about them. No text of the input reaches a query: all names are numbered.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::process::{Command, Stdio};
use std::time::Duration;

use hashbrown::HashMap;

use super::float::{FloatOp, Format, Kind, Rounding};
use super::graph::{Contents, Graph, Id, Node, Op};
use crate::mir::Int;

/// What the solver says about a condition.
pub enum Answer {
    /// It cannot hold.
    Never,
    /// It holds where the inputs, and the bytes read and their addresses, have these values.
    Holds(HashMap<Id, Int>),
    Undecided,
}

/// Asks whether `condition` can hold for every value of the choices in it at once.
pub fn solve(graph: &Graph, condition: Id, limit: Duration) -> io::Result<Answer> {
    let query = Query::of(graph, condition);
    let mut solver = Command::new("z3")
        .args(["-in", "-memory:2000", &format!("-t:{}", limit.as_millis()), &format!("-T:{}", limit.as_secs() + 1)])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    // It says nothing before it has read the last line, and a solver that gives up early is caught below.
    _ = solver.stdin.take().map(|mut stdin| stdin.write_all(query.as_bytes()));
    let output = solver.wait_with_output()?;
    let output = String::from_utf8_lossy(&output.stdout);
    let mut words =
        output.split(|each: char| each.is_whitespace() || "()".contains(each)).filter(|word| !word.is_empty());
    match words.next() {
        Some("unsat") => Ok(Answer::Never),
        Some("sat") => Ok(Answer::Holds(std::iter::from_fn(|| binding(words.next()?, words.next()?)).collect())),
        Some("error") if !output.contains("memory") => Err(io::Error::other(output.lines().next().unwrap_or_default())),
        _ => Ok(Answer::Undecided),
    }
}

fn binding(name: &str, value: &str) -> Option<(Id, Int)> {
    let radix = if value.starts_with("#x") { 16 } else { 2 };
    Some((Id::from_u32(name.strip_prefix('t')?.parse().ok()?), Int::from_str_radix(value.get(2..)?, radix).ok()?))
}

struct Query<'a> {
    graph: &'a Graph,
    text: String,
    /// The number of each uninterpreted function, by its operation and the widths of its arguments and result.
    functions: HashMap<(&'a Op, Vec<u32>, u32), usize>,
}

fn sort(bits: u32) -> String {
    format!("(_ BitVec {bits})")
}

impl<'a> Query<'a> {
    fn of(graph: &'a Graph, condition: Id) -> String {
        let mut query = Query { graph, text: String::new(), functions: HashMap::new() };
        let (mut bound, mut lets, mut let_count, mut asked) = (String::new(), String::new(), 0, String::new());
        for id in graph.cone([condition]) {
            let node = &graph.nodes[id];
            let (sort, is_bound) = (sort(node.bits), graph.contents(id).contains(Contents::CHOICE));
            let expression = (!matches!(node.op, Op::Input(_))).then(|| query.expression(node));
            _ = match (expression, is_bound) {
                (None, true) => write!(bound, "({id} {sort})"),
                (None, false) => writeln!(query.text, "(declare-const {id} {sort})"),
                (Some(expression), false) => writeln!(query.text, "(define-fun {id} () {sort} {expression})"),
                (Some(expression), true) => {
                    let_count += 1;
                    writeln!(lets, "(let (({id} {expression}))")
                }
            };
            if !is_bound && matches!(node.op, Op::Input(_) | Op::Read(_)) {
                node.args.iter().chain([&id]).for_each(|id| _ = write!(asked, " {id}"));
            }
        }
        let mut claim = format!("{lets}(= {condition} #b1){}", ")".repeat(let_count));
        if !bound.is_empty() {
            claim = format!("(forall ({bound}) {claim})");
        }
        format!("{}(assert {claim})\n(check-sat)(get-value ({asked}))\n", query.text)
    }

    fn expression(&mut self, node: &'a Node) -> String {
        let list = |name: &str| node.args.iter().fold(format!("({name}"), |text, arg| format!("{text} {arg}")) + ")";
        let condition = |name| format!("(ite {} #b1 #b0)", list(name));
        match &node.op {
            Op::Const(value) => format!("(_ bv{value} {})", node.bits),
            Op::Concat => {
                format!("(concat {})", node.args.iter().rev().map(Id::to_string).collect::<Vec<_>>().join(" "))
            }
            Op::Extract(at) => list(&format!("(_ extract {} {at})", at + node.bits - 1)),
            Op::And => list("bvand"),
            Op::Or => list("bvor"),
            Op::Xor => list("bvxor"),
            Op::Add => list("bvadd"),
            Op::Sub => list("bvsub"),
            Op::Mul => list("bvmul"),
            Op::UDiv => list("bvudiv"),
            Op::URem => list("bvurem"),
            Op::Shl => list("bvshl"),
            Op::LShr => list("bvlshr"),
            Op::AShr => list("bvashr"),
            Op::FillDown => {
                let fill = |inner, step| {
                    format!("(let ((x {inner})) (bvor x (bvlshr x (_ bv{} {}))))", 1u32 << step, node.bits)
                };
                (0..node.bits.next_power_of_two().ilog2()).fold(node.args[0].to_string(), fill)
            }
            Op::Eq => condition("="),
            Op::Ult => condition("bvult"),
            Op::Slt => condition("bvslt"),
            Op::Ite => format!("(ite (= {} #b1) {} {})", node.args[0], node.args[1], node.args[2]),
            Op::Float(float) if let Some(text) = float_expression(*float, node) => text,
            Op::Input(_) | Op::Read(_) | Op::Apply(_) | Op::Float(_) => {
                let name = self.function(node);
                if node.args.is_empty() { name } else { list(&name) }
            }
        }
    }

    /// The name of the uninterpreted function that stands for a node's operation.
    fn function(&mut self, node: &'a Node) -> String {
        let widths: Vec<u32> = node.args.iter().map(|&arg| self.graph.bits(arg)).collect();
        let (sorts, count): (String, _) = (widths.iter().copied().map(sort).collect(), self.functions.len());
        let number = *self.functions.entry((&node.op, widths, node.bits)).or_insert(count);
        if number == count {
            _ = writeln!(self.text, "(declare-fun f{number} ({sorts}) {})", sort(node.bits));
        }
        format!("f{number}")
    }
}

/// The operation in the theory of floats, if that has it.
fn float_expression(op: FloatOp, node: &Node) -> Option<String> {
    let to = |format: Format| format!("(_ to_fp {} {})", format.exponent_bits(), format.fraction_bits() + 1);
    let floats: String = node.args.iter().map(|arg| format!(" ({} {arg})", to(op.format))).collect();
    let result = match op.kind {
        _ if op.is_approximate || op.format == Format::X87 || op.result() == Some(Format::X87) => return None,
        Kind::Rem | Kind::Scale | Kind::Library(_) => return None,
        Kind::Less => return Some(format!("(ite (fp.lt{floats}) #b1 #b0)")),
        Kind::Equal => return Some(format!("(ite (fp.eq{floats}) #b1 #b0)")),
        Kind::ToInt => return Some(format!("((_ fp.to_sbv {}) RTZ{floats})", node.bits)),
        Kind::Add => format!("(fp.add RNE{floats})"),
        Kind::Mul => format!("(fp.mul RNE{floats})"),
        Kind::Div => format!("(fp.div RNE{floats})"),
        Kind::Fma => format!("(fp.fma RNE{floats})"),
        Kind::Sqrt => format!("(fp.sqrt RNE{floats})"),
        Kind::Convert(format) => format!("({} RNE{floats})", to(format)),
        Kind::FromInt => format!("({} RNE {})", to(op.format), node.args[0]),
        Kind::Round(rounding) => {
            let mode = match rounding {
                Rounding::Down => "RTN",
                Rounding::Up => "RTP",
                Rounding::ToZero => "RTZ",
                Rounding::NearestEven => "RNE",
                Rounding::NearestAway => "RNA",
            };
            format!("(fp.roundToIntegral {mode}{floats})")
        }
    };
    let nan = op.result()?.quiet_nan();
    Some(format!("(let ((x {result})) (ite (fp.isNaN x) (_ bv{nan} {}) (fp.to_ieee_bv x)))", node.bits))
}
