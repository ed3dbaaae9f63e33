; nsis.py defines PROGRAM, SETUP, VERSION, COMPRESSOR, TARGET and perhaps SIGN.
; Nothing here touches a user's data folder or the machine-wide settings file.
Target ${TARGET}
SetCompressor ${COMPRESSOR}
ManifestDPIAware true
Name "Mammoscope"
OutFile "${SETUP}"
BrandingText "Mammoscope ${VERSION}"
!ifdef SIGN
  !uninstfinalize '${SIGN} "%1"' = 0
!endif

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Mammoscope"
!define COMMAND_KEY "Software\Microsoft\Windows\CurrentVersion\App Paths\mammoscope.exe"
!define TYPE "Mammoscope.DICOM"
!define TYPE_KEY "Software\Classes\${TYPE}"
!define OPEN_WITH_KEY "Software\Classes\.dcm\OpenWithProgids"
!define WINDOW "$INSTDIR\mammoscope-window.exe"

!define MULTIUSER_EXECUTIONLEVEL Highest
!define MULTIUSER_MUI
!define MULTIUSER_NOUNINSTALL
!define MULTIUSER_USE_PROGRAMFILES64
!define MULTIUSER_INSTALLMODE_COMMANDLINE
!define MULTIUSER_INSTALLMODE_INSTDIR "Mammoscope"
!define MULTIUSER_INSTALLMODE_INSTDIR_REGISTRY_KEY "${UNINSTALL_KEY}"
!define MULTIUSER_INSTALLMODE_INSTDIR_REGISTRY_VALUENAME "InstallLocation"
!define MULTIUSER_INSTALLMODE_DEFAULT_REGISTRY_KEY "${UNINSTALL_KEY}"
!define MULTIUSER_INSTALLMODE_DEFAULT_REGISTRY_VALUENAME "InstallLocation"
!include MultiUser.nsh
!include MUI2.nsh
!include FileFunc.nsh
!include WinVer.nsh
!include x64.nsh

!define MUI_ICON "mammoscope.ico"
!define MUI_UNICON "mammoscope.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${NSISDIR}\Contrib\Graphics\Wizard\nsis3-grey.bmp"
!define MUI_WELCOMEPAGE_TEXT "This installs Mammoscope ${VERSION}, with its models and sample \
  exams. It needs no network.$\n$\nReports, verdicts and settings from an earlier version are \
  kept.$\n$\nMammoscope is for research and teaching. It is not a medical device."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Reports, received images, data sets \
  and settings stay where they are."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MULTIUSER_PAGE_INSTALLMODE
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Stop message
  MessageBox MB_OK|MB_ICONSTOP "${message}" /SD IDOK
  SetErrorLevel 2
  Quit
!macroend

; Windows lets nobody write to a program that is running.
!macro StopIfBusy program
  ${If} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${If} ${Errors}
      !insertmacro Stop "Mammoscope is running, or you may not change $INSTDIR. Close it and try again."
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

; Only what was installed goes, since the folder may hold other things.
!macro RemoveProgram
  !insertmacro StopIfBusy "$INSTDIR\mammoscope.exe"
  !insertmacro StopIfBusy "${WINDOW}"
  ${If} ${FileExists} "$INSTDIR\mammoscope.exe"
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\mammoscope.exe"
    Delete "${WINDOW}"
    Delete "$INSTDIR\LICENSE.txt"
    Delete "$INSTDIR\THIRD-PARTY-LICENCES.txt"
  ${EndIf}
!macroend

!macro TellExplorer
  System::Call "shell32::SHChangeNotify(i 0x8000000, i 0, p 0, p 0)"
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
  ${OrIfNot} ${AtLeastWin10}
    !insertmacro Stop "Mammoscope needs 64-bit Windows 10 or later."
  ${EndIf}
  SetRegView 64
  ; MultiUser would discard a folder given with /D=.
  StrCpy $R0 $INSTDIR
  ; It would also wait for a click, in a silent install, before refusing /AllUsers.
  UserInfo::GetAccountType
  Pop $R1
  ${GetParameters} $R2
  ClearErrors
  ${GetOptions} $R2 "/AllUsers" $R2
  ${IfNot} ${Errors}
  ${AndIf} $R1 != "Admin"
    !insertmacro Stop "Only an administrator can install Mammoscope for all users."
  ${EndIf}
  !insertmacro MULTIUSER_INIT
  ${If} $R0 != ""
    StrCpy $INSTDIR $R0
  ${EndIf}
FunctionEnd

Section
  ${If} ${FileExists} "$INSTDIR\_internal\*"
  ${AndIfNot} ${FileExists} "$INSTDIR\mammoscope.exe"
    !insertmacro Stop "$INSTDIR holds another program. Choose another folder."
  ${EndIf}
  !insertmacro RemoveProgram
  ClearErrors
  SetOutPath $INSTDIR
  File "${PROGRAM}\*.*" ; first, so that a broken-off install is known as ours
  File /r "${PROGRAM}\_internal"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  ${If} ${Errors}
    !insertmacro Stop "Mammoscope could not be written to $INSTDIR."
  ${EndIf}

  StrCpy $OUTDIR "%USERPROFILE%" ; where the shortcuts start
  CreateShortcut "$SMPROGRAMS\Mammoscope.lnk" "${WINDOW}"
  CreateShortcut "$SMPROGRAMS\Mammoscope command line.lnk" "$SYSDIR\cmd.exe" \
    '/k set "PATH=$INSTDIR;%PATH%" && mammoscope --help' "${WINDOW}"
  WriteRegStr SHCTX "${COMMAND_KEY}" "" "$INSTDIR\mammoscope.exe"
  WriteRegStr SHCTX "${TYPE_KEY}" "" "DICOM file"
  WriteRegStr SHCTX "${TYPE_KEY}\DefaultIcon" "" "${WINDOW}"
  WriteRegStr SHCTX "${TYPE_KEY}\shell\open" "FriendlyAppName" "Mammoscope"
  WriteRegStr SHCTX "${TYPE_KEY}\shell\open\command" "" '"${WINDOW}" "%1"'
  WriteRegStr SHCTX "${OPEN_WITH_KEY}" "${TYPE}" ""
  !insertmacro TellExplorer

  WriteRegStr SHCTX "${UNINSTALL_KEY}" "DisplayName" "Mammoscope"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "DisplayIcon" "${WINDOW}"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "InstallLocation" $INSTDIR
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" "NoRepair" 1
  SectionGetSize 0 $0
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" "EstimatedSize" $0

  ; In ProgramData any user may make a folder or a file, and so could set everyone's settings.
  ${If} $MultiUser.InstallMode == "AllUsers"
  ${AndIfNot} ${FileExists} "$APPDATA\Mammoscope\*"
    CreateDirectory "$APPDATA\Mammoscope"
    nsExec::Exec '"$SYSDIR\icacls.exe" "$APPDATA\Mammoscope" /inheritance:r \
      /grant *S-1-5-32-544:(OI)(CI)F *S-1-5-18:(OI)(CI)F *S-1-5-32-545:(OI)(CI)RX'
    Pop $0
  ${EndIf}
SectionEnd

Section Uninstall
  SetRegView 64
  ReadRegStr $0 HKLM "${UNINSTALL_KEY}" "InstallLocation"
  ${If} $0 == $INSTDIR
    SetShellVarContext all
  ${EndIf}
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\Mammoscope.lnk"
  Delete "$SMPROGRAMS\Mammoscope command line.lnk"
  DeleteRegValue SHCTX "${OPEN_WITH_KEY}" "${TYPE}"
  DeleteRegKey SHCTX "${TYPE_KEY}"
  DeleteRegKey SHCTX "${COMMAND_KEY}"
  DeleteRegKey SHCTX "${UNINSTALL_KEY}"
  !insertmacro TellExplorer
SectionEnd
