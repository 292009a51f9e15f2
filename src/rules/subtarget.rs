//! A table with its CPU, features and options fixed.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::data_layout::contradiction_in;
use super::eval::{Evaluator, why_not};
use super::kinds::OperandKinds;
use super::machine::{Machine, TargetError, TargetOptions};
use super::program::{ArchivedListing, ArchivedMember, RuleId, Run, TableError};
use super::query::{Decision, Query};
use super::stop::Stop;
use super::table::Table;
use super::triple::Triple;
use super::value::{Action, Value};
use crate::mir::{Dialect, Flags, Module, Opcode, Release, Type};

/// The definitions that actions read. `docs/rule-language.md` describes them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Settings {
    pub register_bits: u32,
    pub vector_true_is_all_ones: bool,
    pub prefers_sign_extension: bool,
    /// Whether the undefined lanes of a vector that is made as a scalar become zeros.
    pub clears_undefined_lanes: bool,
    pub keeps_constants_in_place: bool,
    pub is_big_endian: bool,
    pub index_type: Type,
}

/// One configuration of a target, which answers queries.
pub struct Subtarget {
    machine: Machine,
    /// The first data layout that was found to fit.
    fitting_layout: OnceLock<String>,
    index_bits: Vec<(u32, u32)>,
    /// The same with the features that a function's attributes ask for, by those features.
    variants: Mutex<Vec<(String, Arc<Subtarget>)>>,
    settings: Settings,
    operand_kinds: Option<OperandKinds>,
}

impl Subtarget {
    /// Turns on the features of the CPU, then those of the triple, and then applies `options.features`.
    pub fn new(table: Arc<Table>, options: &TargetOptions) -> Result<Subtarget, TargetError> {
        let (mut machine, mut index_bits) = (Machine::new(table.clone(), options)?, Vec::new());
        for pointer in table.program().pointers.iter() {
            let (space, bits) = (pointer.address_space.into(), width_of(&machine, pointer.bits)?);
            machine.pointer_bits.push((space, bits));
            if let Some(&rule) = pointer.index_bits.as_ref() {
                index_bits.push((space, width_of(&machine, rule)?));
            }
        }
        let settings = Settings {
            register_bits: setting(&machine, "registerBits", width)?.unwrap_or(32),
            vector_true_is_all_ones: setting(&machine, "vectorTrueIsAllOnes", Value::is_true)?.unwrap_or(true),
            prefers_sign_extension: setting(&machine, "prefersSignExtension", Value::is_true)?.unwrap_or(false),
            keeps_constants_in_place: setting(&machine, "keepsConstantsInPlace", Value::is_true)?.unwrap_or(false),
            clears_undefined_lanes: setting(&machine, "clearsUndefinedLanes", Value::is_true)?.unwrap_or(true),
            is_big_endian: setting(&machine, "isBigEndian", Value::is_true)?.unwrap_or(false),
            index_type: setting(&machine, "indexType", Value::ty)?.unwrap_or(Type::S32),
        };
        machine.index_type = settings.index_type;
        let operand_kinds = setting(&machine, "operandKinds", OperandKinds::read)?.flatten();
        Ok(Subtarget {
            operand_kinds,
            machine,
            fitting_layout: OnceLock::new(),
            index_bits,
            variants: Mutex::default(),
            settings,
        })
    }

    /// The subtarget for one function: this one, or one with the features that the function's attributes stand for.
    pub fn for_function(self: &Arc<Self>, module: &Module, function: &str) -> Result<Arc<Subtarget>, TargetError> {
        let (layout, widths) = (module.data_layout(), |space| (self.pointer_bits(space), self.index_bits(space)));
        if self.fitting_layout.get().is_none_or(|known| known != layout) {
            if let Some(cause) = contradiction_in(layout, self.settings.is_big_endian, widths) {
                return Err(TargetError::Layout { triple: self.options().triple.clone(), cause });
            }
            _ = self.fitting_layout.set(layout.to_owned());
        }
        let switches = self.switches_for(module, function).join(",");
        if switches.is_empty() {
            return Ok(self.clone());
        }
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, variant)) = variants.iter().find(|(known, _)| *known == switches) {
            return Ok(variant.clone());
        }
        let features = [&*self.options().features, &switches].join(",");
        let variant =
            Arc::new(Subtarget::new(self.table().clone(), &TargetOptions { features, ..self.options().clone() })?);
        variants.push((switches, variant.clone()));
        Ok(variant)
    }

    /// The features that a function's attributes change, as `-mattr` writes them.
    fn switches_for(&self, module: &Module, function: &str) -> Vec<String> {
        let variants = &self.table().program().variants;
        let holds = |entry: &&ArchivedListing| match entry.name.split_once('=') {
            Some((name, wanted)) => module.attribute(function, name).is_some_and(|value| value == wanted),
            None => module.attribute(function, &entry.name).is_some(),
        };
        let switch = |member: &ArchivedMember| {
            let (sign, feature) = match member {
                &ArchivedMember::OnSince(_, first) if self.release().number() < first => return None,
                ArchivedMember::On(feature) | ArchivedMember::OnSince(feature, _) => {
                    ('+', feature.to_native() as usize)
                }
                ArchivedMember::Off(feature) => ('-', feature.to_native() as usize),
                ArchivedMember::Cpu(_) => return None,
            };
            (self.machine.features[feature] == (sign == '-'))
                .then(|| format!("{sign}{}", variants.features[feature].listing.name))
        };
        variants.attributes.iter().filter(holds).flat_map(|entry| entry.members.iter()).filter_map(switch).collect()
    }

    pub(crate) fn machine(&self) -> &Machine {
        &self.machine
    }

    /// What its triple says.
    pub fn triple(&self) -> &Triple {
        &self.machine.triple
    }

    /// The table.
    pub fn table(&self) -> &Arc<Table> {
        &self.machine.table
    }

    /// The triple, CPU, features and options that it was made from, with defaults filled in.
    pub fn options(&self) -> &TargetOptions {
        &self.machine.options
    }

    /// The settings that actions read.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The kinds that instructions need, if the types of this target and release have kinds.
    pub(crate) fn operand_kinds(&self) -> Option<&OperandKinds> {
        self.operand_kinds.as_ref()
    }

    /// The value of a definition that has no parameters and depends on no instruction, if the table has one.
    pub fn definition(&self, name: &str) -> Result<Option<Value>, TableError> {
        setting(&self.machine, name, |value| Ok(value.clone()))
    }

    /// Whether a feature is on.
    pub fn has_feature(&self, name: &str) -> bool {
        self.machine.feature_named(name).is_some_and(|feature| self.machine.features[feature])
    }

    /// The value of an `llc` flag that the table lists under `options`.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.machine.option(name)
    }

    /// The type of a pointer into an address space.
    pub fn pointer(&self, address_space: u32) -> Type {
        self.machine.pointer(address_space)
    }

    /// How many of a pointer's low bits an offset moves.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        let stated = self.index_bits.iter().find(|&&(known, _)| known == address_space);
        stated.map_or_else(|| self.pointer_bits(address_space), |&(_, bits)| bits)
    }

    /// The first rule that matches a query.
    pub fn decide(&self, query: &Query) -> Decision {
        self.decide_after(query, 0)
    }

    /// The first rule that matches a query, after `skipped` rules.
    pub fn decide_after(&self, query: &Query, skipped: usize) -> Decision {
        Evaluator::new(&self.machine, query).decide(skipped)
    }

    /// What one rule says to a query: `None` if it does not match.
    pub fn try_rule(&self, rule: RuleId, query: &Query) -> Option<Action> {
        Evaluator::new(&self.machine, query).try_rule(rule)
    }

    /// The conditions of a rule that do not hold for a query, such as `bits(0) is 32, not < 32`.
    pub fn why_not(&self, rule: RuleId, query: &Query) -> String {
        why_not(&mut Evaluator::new(&self.machine, query), rule)
    }

    /// The call that `lower()` stands for, if the table has one.
    pub fn lowering(&self, opcode: Opcode) -> Option<RuleId> {
        self.table().program().lowerings[opcode as usize].as_ref().copied()
    }

    /// The call that `libcall()` stands for, if the table has one.
    pub fn libcall(&self, opcode: Opcode) -> Option<RuleId> {
        self.table().program().libcalls[opcode as usize].as_ref().copied()
    }
}

impl Dialect for Subtarget {
    fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits()
    }

    fn release(&self) -> Release {
        self.machine.release
    }

    fn target_flags(&self, opcode_name: &str) -> Flags {
        self.table().instruction_flags(opcode_name)
    }

    fn has_generic_opcode(&self, name: &str) -> bool {
        self.table().program().instructions.matching(name).is_some()
    }
}

fn setting<T>(machine: &Machine, name: &str, read: fn(&Value) -> Result<T, Stop>) -> Result<Option<T>, TableError> {
    let Some(&id) = machine.table.program().settings.get(name) else { return Ok(None) };
    let query = Query::new(Opcode::TARGET, &[]);
    let mut evaluator = Evaluator::new(machine, &query);
    evaluator.place = evaluator.program.definitions[id.index()].place;
    let value = evaluator.call(id, Run::default(), &mut []).map_err(|halt| evaluator.stop(halt));
    value.and_then(|value| read(&value)).map(Some).map_err(|stop| evaluator.error(stop))
}

fn width_of(machine: &Machine, rule: RuleId) -> Result<u32, TableError> {
    let query = Query::new(Opcode::TARGET, &[]);
    let mut evaluator = Evaluator::new(machine, &query);
    let value = evaluator.rule(rule).map_err(|halt| evaluator.stop(halt));
    value.and_then(|value| width(&value)).map_err(|stop| evaluator.error(stop))
}

fn width(value: &Value) -> Result<u32, Stop> {
    value.count().ok().filter(|bits| (8..=1024).contains(bits)).ok_or_else(|| value.expected("a width from 8 to 1024"))
}
