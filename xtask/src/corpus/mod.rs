//! `cargo xtask corpus`: PTX as real compilers write it, all of which cuprous must read.

mod module;
mod producers;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::{slice, thread};

use anyhow::{Context, Result, ensure};
use test_support::{Dist, Outcome, Sandbox, USUAL_PROCESSOR, lock, target_dir};

use self::module::Module;
pub use self::module::{Recipe, sm_number};
use self::producers::PRODUCERS;
pub use self::producers::{ATTENTION, LARGEST};
use crate::setup::{Needs, catalog};

/// Later GPUs have instructions that cuprous refuses.
const NEWEST_TRANSLATED: u32 = 89;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// What the test command's own tools make in seconds.
    Quick,
    Whole,
}

/// Makes what is missing of `part`, holds `cuprous check --syntax-only` to ptxas on it, and
/// compiles it.
pub fn run(part: Part) -> Result<()> {
    let (accepted, refused): (Vec<_>, Vec<_>) =
        make(&recipes(part))?.into_iter().partition(|module| module.refusal.is_none());
    for Module { path, refusal } in &refused {
        eprint!("warning: ptxas refuses {}:\n{}", path.display(), refusal.as_deref().unwrap_or(""));
    }
    ensure!(!accepted.is_empty(), "ptxas accepts no module");

    let mut check = Command::new(Dist::build()?.cuprous());
    check.args(["check", "--syntax-only"]).args(accepted.iter().map(|module| &module.path));
    let Outcome { status, stdout, stderr, .. } = Outcome::of(&mut check);
    ensure!(status.success(), "cuprous refuses what ptxas accepts ({status}):\n{stdout}{stderr}");
    eprintln!("==> cuprous reads all {} modules that ptxas accepts", accepted.len());
    compile_all(USUAL_PROCESSOR, &Vec::from_iter(accepted.into_iter().map(|module| module.path)))
}

pub fn compile_all(processor: &str, modules: &[PathBuf]) -> Result<()> {
    let mut translated = Vec::new();
    for path in modules {
        if sm_number(path)?.trim_end_matches(char::is_alphabetic).parse::<u32>()?
            <= NEWEST_TRANSLATED
        {
            translated.push(path);
        }
    }
    let sandbox = Sandbox::new();
    let mut precompile = sandbox.command(Dist::build()?.cuprous());
    let outcome =
        Outcome::of(precompile.args(["precompile", "--gpu", processor]).args(&translated));
    ensure!(outcome.status.success(), "not every kernel compiles: {outcome}");
    eprint!("==> {} modules up to sm_{NEWEST_TRANSLATED}: {}", translated.len(), outcome.stdout);
    Ok(())
}

pub fn folder() -> PathBuf {
    target_dir().join("corpus")
}

/// The path of one module, which is made if it is missing.
pub fn module(recipe: &Recipe) -> Result<PathBuf> {
    Ok(make(slice::from_ref(recipe))?.remove(0).path)
}

/// The paths of all the modules that ptxas accepts.
pub fn valid_modules() -> Result<Vec<PathBuf>> {
    let modules = make(&recipes(Part::Whole))?.into_iter();
    Ok(modules.filter(|module| module.refusal.is_none()).map(|module| module.path).collect())
}

fn recipes(part: Part) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for producer in PRODUCERS {
        for batch in producer.batches.iter().filter(|batch| batch.quick || part == Part::Whole) {
            for source in batch.sources {
                let variants = batch.variants.iter();
                recipes.extend(variants.map(|variant| Recipe { producer, source, variant }));
            }
        }
    }
    recipes
}

/// Installs the producers, and runs them on every core. The modules come in no fixed order.
fn make(recipes: &[Recipe]) -> Result<Vec<Module>> {
    let needs = recipes.iter().map(|recipe| (recipe.producer.needs)());
    needs.fold(catalog::build_tools(), Needs::and).install()?;
    let corpus = folder();
    let _making = lock(&corpus)?;

    let waiting = Mutex::new(recipes.iter());
    let next = || waiting.lock().expect("taking a recipe cannot panic").next();
    let make_one = |recipe: &Recipe| {
        recipe.make(&corpus).with_context(|| format!("cannot make {}", recipe.name()))
    };
    let work = || std::iter::from_fn(next).map(make_one).collect::<Vec<_>>();
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a producer starts")).collect()
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_recipes_write_the_same_file() {
        let mut names = BTreeSet::new();
        for recipe in recipes(Part::Whole) {
            assert!(names.insert(recipe.name()), "{} is made twice", recipe.name());
        }
        assert!(names.contains(&LARGEST.name()) && names.contains(&ATTENTION.name()));
    }
}
