//! TLS to PostgreSQL, with the meanings that libpq gives to `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

const SYSTEM: &str = "system";

/// The URL's options about TLS.
#[derive(Default)]
pub struct Tls {
    mode: Option<String>,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl Tls {
    /// Whether `name=value` is one of them.
    pub fn take(&mut self, option: &str) -> bool {
        let option = option.replace('+', "%2B");
        let Some((name, value)) = url::form_urlencoded::parse(option.as_bytes()).next() else { return false };
        let field = match &*name {
            "sslmode" => &mut self.mode,
            "sslrootcert" => &mut self.roots,
            "sslcert" => &mut self.certificate,
            "sslkey" => &mut self.key,
            _ => return false,
        };
        *field = Some(value.into_owned());
        true
    }

    pub fn connector(self) -> Result<(SslMode, MakeRustlsConnect), String> {
        let is_system = self.roots.as_deref() == Some(SYSTEM);
        let mode = self.mode.as_deref().unwrap_or(if is_system { "verify-full" } else { "prefer" });
        let usual = std::env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|file| file.exists());
        let file = self.roots.clone().or(usual.map(|file| file.display().to_string()));
        let (wire, roots) = match mode {
            "verify-full" => (SslMode::Require, file.or(Some(SYSTEM.to_owned()))),
            // Anyone can get a certificate from a public authority, for a name of their own.
            _ if is_system => return Err("sslrootcert=system needs sslmode=verify-full".to_owned()),
            "verify-ca" => (SslMode::Require, Some(file.ok_or("sslmode=verify-ca needs sslrootcert=FILE")?)),
            "require" => (SslMode::Require, file),
            "allow" | "prefer" => (SslMode::Prefer, file),
            "disable" => (SslMode::Disable, None),
            _ => return Err("sslmode must be disable, allow, prefer, require, verify-ca or verify-full".to_owned()),
        };

        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier {
            roots: roots.as_deref().map(Roots::read).transpose()?,
            checks_name: mode == "verify-full",
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|fault| fault.to_string())?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let secret =
                    PrivateKeyDer::from_pem_file(key).map_err(|fault| format!("cannot read {key}: {fault}"))?;
                let config = builder.with_client_auth_cert(certificates(certificate)?, secret);
                config.map_err(|fault| format!("cannot use {certificate} with {key}: {fault}"))?
            }
            _ => return Err("sslcert and sslkey go together".to_owned()),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok((wire, MakeRustlsConnect::new(config)))
    }
}

fn certificates(file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(format!("{file} holds no certificate in PEM form")),
        Ok(found) => Ok(found),
        Err(fault) => Err(format!("cannot read {file}: {fault}")),
    }
}

#[derive(Debug)]
struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
}

impl Roots {
    fn read(source: &str) -> Result<Self, String> {
        let certificates =
            if source == SYSTEM { rustls_native_certs::load_native_certs().certs } else { certificates(source)? };
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(certificates.iter().cloned());
        Ok(Self { certificates, anchors })
    }
}

#[derive(Debug)]
struct Verifier {
    /// None takes any certificate, which encrypts and no more.
    roots: Option<Roots>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        offered: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(offered)?;
        // A self-signed certificate is its own root, which the rules for the web do not allow.
        if !roots.certificates.iter().any(|root| root == offered) {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots.anchors,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
