//! `gisel run`: interpret one function.

use std::path::PathBuf;

use super::failure::{Failure, Outcome};
use super::input::Source;
use super::output;
use super::target::TargetArguments;
use crate::legalize::Legalizer;
use crate::semantics::{self, Conventions, Setting};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gisel run in.mir --set '$vgpr0=0x8001' --set 'p1[0x1000]=0xffff'")]
pub struct Arguments {
    /// A MIR file; - is the standard input
    file: PathBuf,
    /// The function, if the file has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// An input: $register=NUMBER, @global=ADDRESS or pN[ADDRESS]=0xBYTES. All others are zero
    #[arg(long, value_name = "INPUT=VALUE")]
    set: Vec<Setting>,
    /// Legalize the function first
    #[arg(long)]
    legalize: bool,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let source = Source::read(&arguments.file)?;
    let input = source.open(&arguments.target.load()?)?;
    let [document] = input.select(arguments.function.as_deref())?[..] else {
        return Err(Failure::usage(format!("{} does not hold just one function; give --function", source.name)));
    };
    let inputs = arguments.set.into_iter().collect();
    let (function, execution) = if input.targets.table().is_ok() || arguments.legalize {
        let (mut subject, mut legalizer) = (input.read(document)?, Legalizer::new());
        if arguments.legalize {
            input.legalize(&mut legalizer, &mut subject)?;
        }
        let setup = input.setup(&subject);
        let function =
            setup.spelled_out(&mut legalizer, &subject.function).map_err(|it| input.refusal(&subject, it))?;
        let conventions = setup.conventions(&subject.function).map_err(Failure::refused)?;
        let execution = semantics::run(&function, conventions, &inputs);
        (function, execution)
    } else {
        let dialect = input.targets.plain_dialect();
        let function = input.parse(document, &dialect)?;
        let execution = semantics::run(&function, Conventions::plain(&dialect), &inputs);
        (function, execution)
    };
    let execution = execution.map_err(|halt| Failure::refused(format!("cannot run `{}`: {halt}", function.name)))?;

    if !execution.unset.is_empty() {
        Failure::refused(format!("not set, and taken to be 0: {}", execution.unset.join(", "))).warn();
    }
    for &inst in &execution.opaque {
        let title = format!("`{}` has no known meaning, so its results are undefined", function.display_inst(inst));
        input.at_line(document, function.insts[inst].line, title).warn();
    }
    if let Some(inst) = execution.undefined_behaviour {
        let title = format!("`{}` has undefined behaviour on this input", function.display_inst(inst));
        return Err(input.at_line(document, function.insts[inst].line, title));
    }
    let results = execution.registers.iter().chain(&execution.memory);
    output::print(&results.map(|(name, value)| format!("{name} = {value}\n")).collect::<String>())
}
