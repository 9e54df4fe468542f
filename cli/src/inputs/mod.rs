//! The GPU code behind the paths that the user gives, in the modules that the driver would load.

mod files;

use fatbin::{FileError, Image, Inventory, Ptx};
use kernel_abi::Capability;

pub use self::files::{Input, find};

/// Images that the driver loads as one module.
pub struct Group<'f> {
    /// As in `libsolver.a(kernels.o)#2`.
    pub name: String,
    images: Vec<&'f [u8]>,
}

/// What is in the bytes that [`Input::read`] gave.
pub fn inventory(bytes: Option<&[u8]>, is_named: bool) -> Result<Inventory<'_>, FileError> {
    match bytes.map(Inventory::of) {
        // Its members are files of their own.
        Some(Err(FileError::ThinArchive)) if !is_named => Ok(Inventory::default()),
        inventory => Ok(inventory.transpose()?.unwrap_or_default()),
    }
}

/// With `link`, the images that were compiled separately go together. Every other is alone.
pub fn groups<'f>(path: &str, images: Vec<Image<'f>>, link: bool) -> Vec<Group<'f>> {
    let (linked, whole): (Vec<_>, _) =
        images.into_iter().partition(|image| image.separately_compiled && link);
    let alone = whole.into_iter().map(|image| vec![image]);
    let groups: Vec<_> = alone.chain((!linked.is_empty()).then_some(linked)).collect();
    let group = |(number, images): (usize, &Vec<Image<'f>>)| {
        let member = images[0].member.as_ref().map(|member| format!("({member})"));
        let number = (groups.len() > 1).then(|| format!("#{number}"));
        let name = format!("{path}{}{}", member.unwrap_or_default(), number.unwrap_or_default());
        Group { name, images: images.iter().map(|image| image.bytes).collect() }
    };
    (1..).zip(&groups).map(group).collect()
}

impl Group<'_> {
    /// The PTX, or the kernels that are lost for want of it and why. Nothing, if the images hold
    /// nothing to lose.
    pub fn ptx(&self, capability: Capability) -> Option<Result<Ptx, (Vec<String>, fatbin::Error)>> {
        let refusal = match fatbin::link_ptx(&self.images, capability.0) {
            Ok(ptx) => return Some(Ok(ptx)),
            Err(refusal) => refusal,
        };
        // The kernels' names only add to a refusal that stands without them.
        let outline = |image: &&[u8]| fatbin::outline(image).ok().flatten().unwrap_or_default();
        let outlines: Vec<_> = self.images.iter().map(outline).collect();
        let is_empty = outlines.iter().all(|outline| outline.is_empty);
        let kernels = outlines.into_iter().flat_map(|outline| outline.kernels).collect();
        // The driver refuses an image only when the program uses something in it.
        let matters = !is_empty || !matches!(refusal, fatbin::Error::NoPtx { .. });
        matters.then_some(Err((kernels, refusal)))
    }
}
