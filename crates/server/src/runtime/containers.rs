//! Holds container sessions to `[containers]`: when one is made, and again at each of its commands.

use sayso_core::api::Problem;
use sayso_core::text::first_line;
use sayso_core::workspace::{ContainerSpec, Isolation};

use super::{Fault, Runtime};

impl Runtime {
    /// Gives a new session's image, if it is to have one.
    pub fn check_container(&self, isolation: Isolation, image: Option<&str>) -> Result<Option<String>, Fault> {
        let settings = self.settings.current();
        let images = &settings.containers.images;
        let problem = match (isolation, image.or(images.first().map(String::as_str))) {
            (Isolation::Sandbox | Isolation::None, _) if image.is_none() => return Ok(None),
            (Isolation::Sandbox | Isolation::None, _) => {
                Problem::new("invalid", "`image` needs `isolation: container`")
            }
            (Isolation::Container, Some(image)) if images.iter().any(|listed| listed == image) => {
                return Ok(Some(image.to_owned()));
            }
            (Isolation::Container, Some(image)) if !images.is_empty() => Problem::new(
                "image_not_allowed",
                format!("`{}` is not in `[containers] images`", first_line(image, 200)),
            )
            .hint(format!("choose one of these: {}", images.join(", "))),
            (Isolation::Container, _) => Problem::new("image_not_allowed", "no image is allowed for containers")
                .hint("list one in the daemon's config.toml, as in `[containers] images = [\"debian:stable\"]`"),
        };
        Err(Fault::Executor(problem))
    }

    /// None if the image is no longer allowed.
    pub fn container(&self, image: Option<&String>) -> Option<ContainerSpec> {
        let settings = self.settings.current();
        let containers = &settings.containers;
        Some(ContainerSpec {
            engine: containers.engine.clone(),
            image: image.filter(|image| containers.images.contains(image))?.clone(),
            cpus: containers.cpus,
            memory_megabytes: containers.memory_megabytes,
            max_processes: containers.max_processes,
            idle_seconds: containers.idle_seconds,
        })
    }
}
