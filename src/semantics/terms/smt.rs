//! Terms in SMT-LIB. No text of the input reaches a query: all names are numbered.

use std::fmt::Write;

use hashbrown::HashMap;

use super::float::{FloatOp, Format, Kind, Rounding};
use super::graph::Graph;
use super::node::{Contents, Id, Node, Op};

/// The commands that ask whether `condition` can hold whatever the choices in it are, and then for the values of its
/// uninterpreted nodes.
pub fn query(graph: &Graph, condition: Id) -> String {
    let mut writer = Writer { graph, declarations: String::new(), functions: HashMap::new() };
    let (mut choices, mut body, mut depth, mut asked) = (String::new(), String::new(), 0, String::new());
    for id in graph.cone([condition], |_| false) {
        let (node, is_chosen) = (&graph.nodes[id], graph.contents(id).contains(Contents::CHOICE));
        let definition = writer.expression(id).or_else(|| is_chosen.then(|| writer.application(node)).flatten());
        match definition {
            Some(definition) => {
                depth += 1;
                _ = writeln!(body, "(let (({id} {definition}))");
            }
            None if is_chosen => _ = write!(choices, "({id} {})", sort(node.bits)),
            None => {
                _ = writeln!(writer.declarations, "(declare-const {id} {})", sort(node.bits));
                _ = write!(asked, " {id}");
                if let Some(application) = writer.application(node) {
                    depth += 1;
                    _ = writeln!(body, "(and (= {id} {application})");
                }
            }
        }
    }
    let mut claim = format!("{body}(= {condition} #b1){}", ")".repeat(depth));
    if !choices.is_empty() {
        claim = format!("(forall ({choices}) {claim})");
    }
    let values = if asked.is_empty() { asked } else { format!("(get-value ({asked}))\n") };
    format!("{}(assert {claim})\n(check-sat)\n{values}", writer.declarations)
}

/// Whether the theory of floats has the operation. Any other is an unknown function to the solver.
pub fn is_in_theory(op: FloatOp) -> bool {
    let is_x87 = op.format == Format::X87 || op.result() == Some(Format::X87);
    !op.is_approximate && !is_x87 && !matches!(op.kind, Kind::Rem | Kind::Library(_))
}

struct Writer<'a> {
    graph: &'a Graph,
    declarations: String,
    /// The number of each uninterpreted function, by its operation and the widths of its arguments and result.
    functions: HashMap<(&'a Op, Vec<u32>, u32), usize>,
}

fn sort(bits: u32) -> String {
    format!("(_ BitVec {bits})")
}

fn call(name: &str, node: &Node) -> String {
    node.args.iter().fold(format!("({name}"), |text, arg| format!("{text} {arg}")) + ")"
}

impl<'a> Writer<'a> {
    /// The definition of a node, unless it is uninterpreted.
    fn expression(&mut self, id: Id) -> Option<String> {
        let node = &self.graph.nodes[id];
        let list = |name: &str| call(name, node);
        let condition = |name| format!("(ite {} #b1 #b0)", list(name));
        Some(match &node.op {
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
            Op::Float(float) if is_in_theory(*float) => self.float_expression(*float, id),
            _ => return None,
        })
    }

    /// The node as the call of an uninterpreted function, if it has arguments.
    fn application(&mut self, node: &'a Node) -> Option<String> {
        let widths: Vec<u32> = node.args.iter().map(|&arg| self.graph.bits(arg)).collect();
        widths.first()?;
        let (sorts, count): (String, _) = (widths.iter().copied().map(sort).collect(), self.functions.len());
        let number = *self.functions.entry((&node.op, widths, node.bits)).or_insert(count);
        if number == count {
            _ = writeln!(self.declarations, "(declare-fun f{number} ({sorts}) {})", sort(node.bits));
        }
        Some(call(&format!("f{number}"), node))
    }

    fn float_expression(&mut self, op: FloatOp, id: Id) -> String {
        let node = &self.graph.nodes[id];
        let floats: String = node.args.iter().map(|arg| format!(" ({} {arg})", to(op.format))).collect();
        let result = match op.kind {
            Kind::Less => return format!("(ite (fp.lt{floats}) #b1 #b0)"),
            Kind::Equal => return format!("(ite (fp.eq{floats}) #b1 #b0)"),
            Kind::ToInt => return format!("((_ fp.to_sbv {}) RTZ{floats})", node.bits),
            Kind::Add => format!("(fp.add RNE{floats})"),
            Kind::Mul => format!("(fp.mul RNE{floats})"),
            Kind::Div => format!("(fp.div RNE{floats})"),
            Kind::Fma => format!("(fp.fma RNE{floats})"),
            Kind::Sqrt => format!("(fp.sqrt RNE{floats})"),
            Kind::Convert(format) => format!("({} RNE{floats})", to(format)),

            Kind::Scale => scaled(op.format, node.args[0], node.args[1], self.graph.bits(node.args[1])),
            Kind::Rem | Kind::Library(_) => unreachable!("it is not in the theory"),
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
        // The sign and payload of a NaN may be anything.
        _ = writeln!(self.declarations, "(declare-const n{id} {})", sort(node.bits));
        let nan = format!("(bvor n{id} (_ bv{} {}))", op.result().unwrap_or(op.format).quiet_nan(), node.bits);
        format!("(let ((x {result})) (ite (fp.isNaN x) {nan} (fp.to_ieee_bv x)))")
    }
}

/// The conversion to a format.
fn to(format: Format) -> String {
    format!("(_ to_fp {} {})", format.exponent_bits(), format.fraction_bits() + 1)
}

/// A float times two to the power of an integer. The product is exact in a format with more exponents.
fn scaled(format: Format, value: Id, power: Id, power_bits: u32) -> String {
    let (exponent_bits, fraction_bits) = (format.exponent_bits() + 4, format.fraction_bits());
    let wide = format!("(_ to_fp {exponent_bits} {})", fraction_bits + 1);
    // Beyond this limit every finite number overflows or becomes zero.
    let limit = format!("(_ bv{} {power_bits})", 1u32 << (format.exponent_bits() + 1));
    let least = format!("(ite (bvslt {power} (bvneg {limit})) (bvneg {limit}) {power})");
    let clamped = format!("((_ extract {} 0) (ite (bvsgt {power} {limit}) {limit} {least}))", exponent_bits - 1);
    let bias = format!("(_ bv{} {exponent_bits})", (1u32 << (exponent_bits - 1)) - 1);
    let factor = format!("(fp #b0 (bvadd {clamped} {bias}) (_ bv0 {fraction_bits}))");
    format!("({0} RNE (fp.mul RNE ({wide} RNE ({0} {value})) {factor}))", to(format))
}
