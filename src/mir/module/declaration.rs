//! Making a module without IR text.

use std::borrow::Cow;

use super::lexer::Name;
use super::{Content, Definition, GlobalData, Layout, Module, Property};

/// What the legalizer may need to know of a function or a variable, for [`Module::declare`].
#[derive(Clone, Debug)]
pub struct Declaration {
    name: String,
    keyword: &'static str,
    ty: &'static str,
    layout: Option<Layout>,
    convention: Option<String>,
    qualifiers: Vec<(String, String)>,
    attributes: Vec<(String, String)>,
}

/// Who else can see a global, and what happens if they define it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its word in IR")]
pub enum Linkage {
    Private,
    Internal,
    External,
    ExternWeak,
    AvailableExternally,
    Linkonce,
    LinkonceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
}

impl Declaration {
    fn new(name: String, keyword: &'static str, layout: Option<Layout>) -> Declaration {
        let (qualifiers, attributes) = Default::default();
        Declaration { name, keyword, ty: "", layout, convention: None, qualifiers, attributes }
    }

    /// A function that the module defines. It is taken to have a result.
    pub fn function(name: impl Into<String>) -> Declaration {
        Declaration::new(name.into(), "define", None)
    }

    /// A function that is defined elsewhere.
    pub fn external_function(name: impl Into<String>) -> Declaration {
        Declaration::new(name.into(), "declare", None)
    }

    /// A variable of this size and alignment.
    pub fn variable(name: impl Into<String>, layout: Layout) -> Declaration {
        Declaration::new(name.into(), "global", Some(layout))
    }

    /// Says that a function gives nothing.
    pub fn without_result(self) -> Declaration {
        Declaration { ty: "void", ..self }
    }

    /// Gives a function a calling convention other than the default, by the name that the table knows.
    pub fn calling_convention(self, name: impl Into<String>) -> Declaration {
        Declaration { convention: Some(name.into()), ..self }
    }

    /// Gives it a linkage. One without is external, and defined in this module.
    pub fn linkage(self, linkage: Linkage) -> Declaration {
        self.qualifier(linkage.to_string(), "")
    }

    /// Adds a qualifier such as `dso_local`, `thread_local` or `addrspace`. One that takes no value has an empty one.
    pub fn qualifier(mut self, name: impl Into<String>, value: impl ToString) -> Declaration {
        self.qualifiers.push((name.into(), value.to_string()));
        self
    }

    /// Adds an attribute such as `optsize`, `section` or `denormal-fp-math`, likewise.
    pub fn attribute(mut self, name: impl Into<String>, value: impl ToString) -> Declaration {
        self.attributes.push((name.into(), value.to_string()));
        self
    }
}

impl Module<'_> {
    /// Adds a function or a variable, in the place of any of that name.
    pub fn declare(&mut self, declaration: Declaration) {
        let Declaration { name, keyword, ty, layout, convention, qualifiers, attributes } = declaration;
        let mut add = |properties: Vec<(String, String)>| {
            let first = self.properties.len();
            self.properties.extend(
                properties.into_iter().map(|(name, value)| Property { name: name.into(), value: value.into() }),
            );
            first..self.properties.len()
        };
        let (qualifiers, attributes, convention) = (add(qualifiers), add(attributes), convention.map(Cow::Owned));
        let definition = Definition { text: "", content: Content::Global(self.globals.len()) };
        self.globals.push(GlobalData {
            keyword,
            ty,
            layout,
            qualifiers,
            attributes,
            convention,
            ..GlobalData::default()
        });
        self.definitions.insert(Name::Text(b'@', name.into_bytes().into()), definition);
    }

    /// Sets a module flag, such as `PIC Level`.
    pub fn set_flag(&mut self, name: impl Into<String>, value: impl ToString) {
        let name = name.into();
        self.flags.retain(|flag| flag.name != name);
        self.flags.push(Property { name: name.into(), value: value.to_string().into() });
    }
}
